package redactobjects

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/templet-io/templet/api"
)

// No label may have a space in its value, so an API server refuses this one on every kind, and quotes it as the reason.
const (
	labelDoNotApply  = api.Group + "/do-not-apply"
	reasonDoNotApply = "templet render has masked or made up a value"
)

// Unappliable returns a copy of an object that no API server accepts. It is for one that shows a false value, which must not replace a real one.
func Unappliable(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	u.SetLabels(labels.Merge(u.GetLabels(), labels.Set{labelDoNotApply: reasonDoNotApply}))
	return u
}
