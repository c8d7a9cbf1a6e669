package random_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render/random"
)

// site is an instance in the namespace "shop": its stored log, and its live objects.
type site struct {
	t    rapid.TB
	log  random.Log
	live map[string]*unstructured.Unstructured
	// These are for the next render.
	now          time.Time
	rotation     random.Rotation
	overridesLog bool
	// These describe the last one.
	out     random.Output
	renders int
}

func newSite(t rapid.TB) *site {
	return &site{t: t, now: time.Now(), live: map[string]*unstructured.Unstructured{}}
}

func document(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", apiVersion, kind, metadata, rest)
}

func secret(name, data string) string {
	return document("v1", "Secret", name, "stringData: { "+data+" }")
}

func configMap(name, data string) string {
	return document("v1", "ConfigMap", name, "data: { "+data+" }")
}

func (s *site) renderer(text string) random.Render {
	return func(replaced template.FuncMap) (objects []object.Rendered, err error) {
		s.renders++
		parsed, err := template.New("").Funcs(sprig.TxtFuncMap()).Funcs(replaced).Parse(text)
		if err != nil {
			return nil, err
		}
		var out strings.Builder
		if err := parsed.Execute(&out, nil); err != nil {
			return nil, err
		}
		for _, one := range strings.Split(out.String(), "---\napiVersion")[1:] {
			u := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte("apiVersion"+one), &u.Object); err != nil {
				return nil, err
			}
			objects = append(objects, object.Rendered{Ref: object.RefTo(u), JSON: []byte(jsonvalue.Text(u.Object))})
		}
		return objects, nil
	}
}

// apply renders as the controller does, stores the log, and makes the objects the live ones.
func (s *site) apply(text string, sameInputs bool) {
	s.t.Helper()
	in := random.Input{Log: s.log, Namespace: "shop", Now: s.now, RecoverPassing: sameInputs, Rotation: s.rotation, Holders: map[object.Ref][]random.Holder{}}
	if s.renders = 0; !sameInputs {
		in.Log = s.log.Lasting()
	}
	for foundAny := true; foundAny; {
		objects, out, err := random.Replay(in, s.renderer(text))
		if err != nil {
			s.t.Fatal(err)
		}
		foundAny = false
		for _, wanted := range out.Wanted {
			in.Holders[wanted.Ref] = s.holders(wanted, sameInputs)
			foundAny = foundAny || len(in.Holders[wanted.Ref]) > 0
		}
		if !foundAny {
			s.store(objects, out)
		}
	}
}

func (s *site) edit(text string)   { s.t.Helper(); s.apply(text, false) }
func (s *site) repair(text string) { s.t.Helper(); s.apply(text, true) }

func (s *site) holders(wanted random.Wanted, sameInputs bool) (holders []random.Holder) {
	mayLackValues := !wanted.Logged && (s.log == nil || sameInputs)
	for _, name := range slices.Sorted(maps.Keys(s.live)) {
		if u := s.live[name]; u.GetKind() == wanted.Kind && random.Matches(wanted.Name, name) && (mayLackValues || s.overridesLog) {
			holders = append(holders, random.Holder{JSON: []byte(jsonvalue.Text(u.Object)), OverridesLog: s.overridesLog})
		}
	}
	return holders
}

func (s *site) store(objects []object.Rendered, out random.Output) {
	s.out, s.log, s.live = out, random.Log{}, map[string]*unstructured.Unstructured{}
	for _, home := range []random.Home{random.Private, random.Local, random.Public} {
		var read random.Log
		if err := json.Unmarshal([]byte(jsonvalue.Text(out.Log.In(home))), &read); err != nil {
			s.t.Fatal(err)
		}
		s.log = append(s.log, read.From(home)...)
	}
	for _, rendered := range objects {
		u := &unstructured.Unstructured{}
		if err := json.Unmarshal(rendered.JSON, &u.Object); err != nil || secretdata.Fold(u) != nil || u.GetName() != rendered.Name {
			s.t.Fatalf("%s is %s: %v", rendered.Ref, rendered.JSON, err)
		}
		s.live[rendered.Name] = u
	}
}

// value reads NAME/KEY from an object's data.
func (s *site) value(where string) string {
	s.t.Helper()
	name, key, _ := strings.Cut(where, "/")
	if s.live[name] == nil {
		s.t.Fatalf("there is no %s among %v", name, slices.Sorted(maps.Keys(s.live)))
	}
	text, _, _ := unstructured.NestedString(s.live[name].Object, "data", key)
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && s.live[name].GetKind() == "Secret" {
		text = string(decoded)
	}
	if text == "" {
		s.t.Fatalf("%s is empty", where)
	}
	return text
}

func (s *site) set(where, value string) {
	name, key, _ := strings.Cut(where, "/")
	s.live[name].Object["data"].(map[string]any)[key] = base64.StdEncoding.EncodeToString([]byte(value))
}

func (s *site) objects() string { return jsonvalue.Text(s.live) }
