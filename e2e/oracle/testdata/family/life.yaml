chart: family
version: 1.0.0
values: "note: NOTE"
