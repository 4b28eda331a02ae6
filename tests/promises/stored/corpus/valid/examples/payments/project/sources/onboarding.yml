sources:
  - name: merchants
    topic: onboarding.merchants.v1
    description: The latest profile and fee rate of each merchant.
