sources:
  - name: charges
    topic: checkout.charges.v1
    description: Every attempt to charge a card, approved or not.
    tags: [pci]
    event_time:
      column: charged_at

  - name: refunds
    topic: checkout.refunds.v1
    description: Full and partial refunds.
    event_time:
      column: refunded_at
