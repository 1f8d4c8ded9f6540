id: SHOP-1
playbook: shop
environment: staging
revision: "1.0"
