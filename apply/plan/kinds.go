package plan

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// stage is a place in the order of an apply. Removal goes through the stages backwards.
type stage int

const (
	stageContainers stage = iota
	stagePrerequisites
	stageContents
	stageAdmission
)

func stageOf(id object.ID) stage {
	if id.IsContainer() {
		return stageContainers
	}
	switch id.Group + "/" + id.Kind {
	case "/ServiceAccount", "/ResourceQuota", "/LimitRange", "rbac.authorization.k8s.io/Role", "rbac.authorization.k8s.io/ClusterRole",
		"scheduling.k8s.io/PriorityClass", "node.k8s.io/RuntimeClass":
		return stagePrerequisites
	case "admissionregistration.k8s.io/MutatingWebhookConfiguration", "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
		"apiregistration.k8s.io/APIService":
		// Last, or they would call servers that the same render has yet to create.
		return stageAdmission
	}
	return stageContents
}

// MayCureSibling reports whether applying an object may end the refusal of another: it is
// a namespace, a kind, a quota or an account, or a child instance that may bring one.
func MayCureSibling(id object.ID) bool {
	return stageOf(id) < stageContents || id.Is(api.Group, api.KindInstance)
}

// goesFirst reports whether an object is deleted before all others.
func goesFirst(id object.ID) bool { return id.IsCustom() }

// mayServeFinalizers reports whether an operator could be this object, or stop working without it.
func mayServeFinalizers(id object.ID) bool {
	switch id.Group {
	case "apps", "batch", "rbac.authorization.k8s.io":
		return true
	case "":
		return id.Kind == "Pod" || id.Kind == "ReplicationController" || id.Kind == "ServiceAccount" || id.Kind == "Namespace"
	}
	return id.IsContainer()
}
