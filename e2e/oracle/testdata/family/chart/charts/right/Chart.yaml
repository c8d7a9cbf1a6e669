apiVersion: v2
name: right
version: 1.0.0
