package resolve

import (
	"cmp"
	"encoding/base64"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/object"
)

// Reader gives the objects that valueFrom names. The caller may change what it
// returns. Besides the API server's errors, its methods return
// object.ErrPending, object.ErrUnknownKind and *AccountError.
type Reader interface {
	// Namespaced reports whether objects of a kind live in namespaces.
	Namespaced(kind schema.GroupVersionKind) (bool, error)
	// Get returns one object, or nil when it does not exist.
	Get(ref object.Ref) (*unstructured.Unstructured, error)
	// List returns a kind's objects in one namespace, or in all for "".
	List(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error)
	// Namespaces names the matching namespaces that are not terminating.
	Namespaces(selector labels.Selector) ([]string, error)
	// CheckEditRole returns a *rbac.NotInEditError if the ClusterRole edit may not get an object, or list its kind when ref has no name.
	CheckEditRole(ref object.Ref) error
}

// sourceReader reads the source of one parameter.
type sourceReader struct {
	Reader     Reader
	definition api.ParameterDefinition
	// home is the namespace of whoever names the source, and self the name of an instance that does.
	home, self string
	// tenant is set unless home is trusted, and hasAccount when the Reader acts as a ServiceAccount.
	tenant, hasAccount bool
	// ofTemplate is set for a Template's own source, which no ServiceAccount can read for it.
	ofTemplate bool
	// matched gathers the namespaces that selectors match.
	matched *[]string
}

// read gives a Value with only its Data, SoleMatch and Secrets.
func (r sourceReader) read(source *api.ValueSource) (Value, error) {
	switch {
	case source.SecretKeyRef != nil:
		return r.readKey("Secret", source.SecretKeyRef)
	case source.ConfigMapKeyRef != nil:
		return r.readKey("ConfigMap", source.ConfigMapKeyRef)
	case source.ObjectFieldRef == nil:
		return Value{}, invalidf("valueFrom names no source")
	}
	field := source.ObjectFieldRef
	query, err := jsonpath.ParseQuery("{" + field.JSONPath + "}")
	if err != nil {
		return Value{}, invalidf("jsonPath %q: %v", field.JSONPath, err)
	}
	if field.Name == "" {
		return r.readList(field, query)
	}
	return r.readField(field, query)
}

func (r sourceReader) readKey(kind string, key *api.KeyReference) (Value, error) {
	ref := object.Ref{APIVersion: "v1", Kind: kind, Namespace: cmp.Or(key.Namespace, r.home), Name: key.Name}
	source, err := r.get(ref)
	if err != nil {
		return Value{}, err
	}
	encodedField := "data"
	if kind == "ConfigMap" {
		if text, ok, _ := unstructured.NestedString(source.Object, "data", key.Key); ok {
			return Value{Data: text}, nil
		}
		encodedField = "binaryData"
	}
	encoded, ok, _ := unstructured.NestedString(source.Object, encodedField, key.Key)
	if !ok {
		return Value{}, noValuef("%s has no key %q", ref, key.Key)
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return Value{}, invalidf("key %q of %s is not base64", key.Key, ref)
	}
	return Value{Data: string(decoded), Secrets: secretUIDs(ref, source)}, nil
}

func (r sourceReader) readField(field *api.ObjectFieldReference, query *jsonpath.Query) (Value, error) {
	ref := object.Ref{APIVersion: field.APIVersion, Kind: field.Kind, Name: field.Name}
	namespaced, err := r.Reader.Namespaced(ref.GVK())
	if err != nil {
		return Value{}, err
	}
	if namespaced {
		ref.Namespace = cmp.Or(field.Namespace, r.home)
	}
	source, err := r.get(ref)
	if err != nil {
		return Value{}, err
	}
	dropBookkeeping(source, ref.Namespace == r.home && ref.Name == r.self)
	matches, err := find(query, field.JSONPath, source.Object, ref.String())
	if err != nil {
		return Value{}, err
	}
	value := Value{Data: matches, Secrets: secretUIDs(ref, source)}
	if len(matches) > 1 {
		return value, nil
	}
	if !query.IsList() || asksForMatch(r.definition.Type, matches[0]) {
		value.Data = matches[0]
	} else {
		value.SoleMatch = r.definition.Type == ""
	}
	return value, nil
}

// asksForMatch reports whether a type asks for the only match of a list query, and not for the list of it.
func asksForMatch(declared api.ParameterType, match any) bool {
	_, isList := match.([]any)
	return declared != "" && (declared != api.TypeArray || isList)
}

func (r sourceReader) get(ref object.Ref) (*unstructured.Unstructured, error) {
	if err := r.checkTenant(ref); err != nil {
		return nil, err
	}
	source, err := r.Reader.Get(ref)
	if err == nil && source == nil {
		err = notFoundf("%s not found", ref)
	}
	return source, err
}

func (r sourceReader) readList(field *api.ObjectFieldReference, query *jsonpath.Query) (Value, error) {
	kind := object.Ref{APIVersion: field.APIVersion, Kind: field.Kind}
	sources, err := r.list(kind, field)
	if err != nil {
		return Value{}, err
	}
	sortByName(sources)
	items := make([]any, len(sources))
	for i, source := range sources {
		dropBookkeeping(source, true)
		items[i] = source.Object
	}
	value := Value{Data: items, Secrets: secretUIDs(kind, sources...)}
	if field.JSONPath == ".items" {
		return value, nil
	}
	value.Data, err = find(query, field.JSONPath, map[string]any{"items": items}, "the list of kind "+field.Kind)
	return value, err
}

// sortByName reads each name once, since that costs far more than comparing it.
func sortByName(sources []*unstructured.Unstructured) {
	type named struct {
		namespace, name string
		source          *unstructured.Unstructured
	}
	sorted := make([]named, len(sources))
	for i, source := range sources {
		sorted[i] = named{source.GetNamespace(), source.GetName(), source}
	}
	slices.SortFunc(sorted, func(a, b named) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for i := range sorted {
		sources[i] = sorted[i].source
	}
}

// find returns at least one match.
func find(query *jsonpath.Query, jsonPath string, content map[string]any, where string) ([]any, error) {
	matches, err := query.Find(content)
	if err != nil {
		return nil, invalidf("jsonPath %q: %v", jsonPath, err)
	}
	if len(matches) == 0 {
		failure := noValuef("jsonPath %q %v in %s", jsonPath, jsonpath.ErrNoMatch, where)
		failure.noMatch = true
		return nil, failure
	}
	return matches, nil
}

func (r sourceReader) list(kind object.Ref, field *api.ObjectFieldReference) ([]*unstructured.Unstructured, error) {
	namespaced, err := r.Reader.Namespaced(kind.GVK())
	if err != nil {
		return nil, err
	}
	if field.NamespaceSelector == nil {
		if namespaced {
			kind.Namespace = field.Namespace
		}
		return r.listIn(kind, kind.Namespace)
	}
	namespaces, err := r.selectNamespaces(field.NamespaceSelector)
	switch {
	case err != nil:
		return nil, err
	case namespaced:
		return r.listIn(kind, namespaces...)
	case !kind.ID().Is("", "Namespace"):
		return nil, invalidf("namespaceSelector needs a namespaced kind, and %s is not", kind.Kind)
	}
	all, err := r.listIn(kind, "")
	return slices.DeleteFunc(all, func(namespace *unstructured.Unstructured) bool {
		_, selected := slices.BinarySearch(namespaces, namespace.GetName())
		return !selected
	}), err
}

func (r sourceReader) listIn(kind object.Ref, namespaces ...string) (all []*unstructured.Unstructured, err error) {
	for _, kind.Namespace = range namespaces {
		if err := r.checkTenant(kind); err != nil {
			return nil, err
		}
	}
	// Ask for every namespace even after a failure, so that their caches start together.
	for _, namespace := range namespaces {
		sources, listErr := r.Reader.List(kind.GVK(), namespace)
		all, err = append(all, sources...), cmp.Or(err, listErr)
	}
	return all, err
}

func (r sourceReader) selectNamespaces(labelSelector *metav1.LabelSelector) ([]string, error) {
	selector, err := metav1.LabelSelectorAsSelector(labelSelector)
	if err != nil {
		return nil, invalidf("namespaceSelector: %v", err)
	}
	if err := r.checkSelecting(); err != nil {
		return nil, err
	}
	namespaces, err := r.Reader.Namespaces(selector)
	if err != nil {
		return nil, err
	}
	if len(namespaces) == 0 {
		return nil, &sourceError{
			reason: api.ReasonNamespaceSelectorMatchedZero, fallback: api.FallbackResolutionFailed,
			message: "namespaceSelector matches no namespace",
		}
	}
	slices.Sort(namespaces)
	*r.matched = append(*r.matched, namespaces...)
	return namespaces, nil
}

func secretUIDs(kind object.Ref, sources ...*unstructured.Unstructured) (uids []string) {
	if kind.ID().Is("", "Secret") {
		for _, source := range sources {
			uids = append(uids, string(source.GetUID()))
		}
	}
	return uids
}

// dropBookkeeping hides the parts of an instance that change because it was
// rendered. An instance that reads itself would otherwise render for ever.
func dropBookkeeping(source *unstructured.Unstructured, mayBeSelf bool) {
	unstructured.RemoveNestedField(source.Object, "metadata", "managedFields")
	if !api.IsInstance(source.Object) {
		return
	}
	source.SetResourceVersion("")
	status, _ := source.Object["status"].(map[string]any)
	if mayBeSelf {
		dropHealthy(status)
	}
	if own, ofServedKind := status[api.OwnField].(map[string]any); ofServedKind {
		status = own
	}
	delete(status, "inputsDigest")
	delete(status, "appliedValues")
	if mayBeSelf {
		delete(status, "resolvedParameters")
		delete(status, "outputsObservedAt")
		delete(status, "liveValues")
	}
	entries, _ := status["renderedResources"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		delete(fields, "digest")
		delete(fields, "observedGeneration")
	}
}

// dropHealthy removes a condition that is Unknown for a moment in every apply.
func dropHealthy(status map[string]any) {
	if conditions, present := status["conditions"].([]any); present {
		status["conditions"] = slices.DeleteFunc(conditions, func(condition any) bool {
			fields, _ := condition.(map[string]any)
			return fields["type"] == api.ConditionHealthy
		})
	}
}

// within returns a copy of a source that has a namespace.
func within(source api.ValueSource, home string) api.ValueSource {
	for _, key := range []**api.KeyReference{&source.SecretKeyRef, &source.ConfigMapKeyRef} {
		if *key != nil {
			*key = new(**key)
		}
	}
	if source.ObjectFieldRef != nil {
		source.ObjectFieldRef = new(*source.ObjectFieldRef)
	}
	for _, namespace := range namespacesIn(&source) {
		*namespace = cmp.Or(*namespace, home)
	}
	return source
}

func namespacesIn(source *api.ValueSource) (fields []*string) {
	for _, key := range []*api.KeyReference{source.SecretKeyRef, source.ConfigMapKeyRef} {
		if key != nil {
			fields = append(fields, &key.Namespace)
		}
	}
	if source.ObjectFieldRef != nil {
		fields = append(fields, &source.ObjectFieldRef.Namespace)
	}
	return fields
}
