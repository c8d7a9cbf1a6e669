chart: shop
version: 1.0.0
values: "note: NOTE"
random: '^Secret \S+ \.data\.(password|token)$'
