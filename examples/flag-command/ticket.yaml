id: OPS-1
playbook: shop
environment: staging
revision: 1.1
flags: {checkout_v2: true}
