runtime:
  conduktor:
    gateway:
      admin_url: http://SENTINEL_gateway.example:8888
