apiVersion: v2
name: left
version: 1.0.0
