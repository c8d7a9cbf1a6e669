apiVersion: v2
name: patched
version: 1.0.0
