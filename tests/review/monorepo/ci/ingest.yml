source:
  type: file
  config:
    path: ${FILE}
sink:
  type: datahub-rest
  config:
    server: ${DATAHUB_GMS_URL}
    token: ${DATAHUB_GMS_TOKEN}
    mode: SYNC # so that each file is stored before the next is sent
