apiVersion: v2
name: family
version: 1.0.0
# This order is not that of the names, and decides which copy of the CRD counts.
dependencies: [{name: right, version: 1.0.0}, {name: left, version: 1.0.0}]
