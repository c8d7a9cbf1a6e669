apiVersion: v2
name: common
version: 0.1.0
type: library
