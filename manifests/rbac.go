// Package manifests gives the binary what is installed from this folder.
package manifests

import _ "embed"

// RBAC is the controller's account, with the roles that it always has.
//
//go:embed rbac.yaml
var RBAC string
