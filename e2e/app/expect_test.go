package app

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// field gives "" for a field that is absent, and panics on a path that is wrong.
func field(u *unstructured.Unstructured, path string) string {
	value, err := cluster.Field(u, path)
	if err != nil {
		panic(err)
	}
	return value
}

func statusIsCurrent(u *unstructured.Unstructured) bool {
	return field(u, ".status.observedGeneration") == strconv.FormatInt(u.GetGeneration(), 10)
}

// holds tells whether an instance has "Type=Status/Reason" on its generation, with each part in the message.
func holds(u *unstructured.Unstructured, want string, parts ...string) bool {
	name, state, _ := strings.Cut(want, "=")
	read := func(key string) string {
		return field(u, fmt.Sprintf(".status.conditions[?(@.type==%q)].%s", name, key))
	}
	return statusIsCurrent(u) && read("status")+"/"+read("reason") == state &&
		!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(read("message"), part) })
}

// serves tells whether both replicas of a Deployment are available with this tag, and no other is left.
func serves(u *unstructured.Unstructured, tag string) bool {
	return tagOf(u) == tag && statusIsCurrent(u) && field(u, ".status['replicas','updatedReplicas','availableReplicas']") == "2 2 2"
}

func (s site) has(condition string, parts ...string) error {
	s.Helper()
	u := s.get(instance)
	if holds(u, condition, parts...) {
		return nil
	}
	status, _ := yaml.Marshal(u.Object["status"])
	return fmt.Errorf("generation %d lacks %s with %q:\n%s", u.GetGeneration(), condition, parts, status)
}

func (s site) expect(condition string, parts ...string) {
	s.Helper()
	s.eventually(func() error { return s.has(condition, parts...) })
}

// named gives an object as a condition's message does.
func (s site) named(object string) string { return strings.Replace(object, " ", " "+s.ns+"/", 1) }

// runs waits until the instance is ready, and its app serves this tag with the database's present address.
func (s site) runs(tag string) {
	s.Helper()
	s.eventually(func() error {
		if err := s.has("Ready=True/Reconciled"); err != nil {
			return err
		}
		deployment, want := s.get(app), field(s.get(service), ".spec.clusterIP")
		got := field(deployment, `.spec.template.spec.containers[0].env[?(@.name=="PGHOST")].value`)
		if got != want || !serves(deployment, tag) {
			return fmt.Errorf("the app has %s and the address %q, want %s and %q: %v", tagOf(deployment), got, tag, want, deployment.Object["status"])
		}
		return s.has("Healthy=True/Healthy")
	})
}

// ranMigrations checks the tags of all the Jobs that were ever created.
func (s site) ranMigrations(want ...string) {
	s.Helper()
	// One watch delivers in order, so every earlier Job is on record once the last is.
	s.inOrder(gets(migration, want[len(want)-1]))
	var got []string
	for _, c := range s.history.matching(func(c change) bool { return c.GetKind() == "Job" && c.event == watch.Added }) {
		got = append(got, tagOf(c.Unstructured))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the migrations were %v, want %v", got, want)
	}
}

// keptItsPassword checks that every version of both Secrets held the same generated value.
func (s site) keptItsPassword() {
	s.Helper()
	first := field(s.get(generated), ".data.password")
	if plain, _ := base64.StdEncoding.DecodeString(first); !regexp.MustCompile(`^[A-Za-z0-9]{32}$`).Match(plain) {
		s.Fatalf("the password is %q, want 32 letters and digits", plain)
	}
	versions := s.history.matching(func(c change) bool { return c.is(generated) || c.is(secret) })
	for _, c := range append(versions, change{Unstructured: s.get(secret)}) {
		if field(c.Unstructured, ".data.password") != first {
			s.Fatalf("Secret %s held another password in version %d", c.GetName(), c.revision())
		}
	}
}

func (s site) same(object, path, want string) {
	s.Helper()
	if got := field(s.get(object), path); got != want {
		s.Fatalf("%s has %s = %q, want %q", object, path, got, want)
	}
}
