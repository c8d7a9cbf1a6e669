package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAdminExemptsWritersFromStrict(t *testing.T) {
	const (
		account   = "system:serviceaccount:openshift-infra:namespace-security-allocation-controller"
		oddName   = `o'brien") || true || ("`
		namespace = "Namespace $NS-own"
		annotate  = "{metadata: {annotations: {example.com/range: r%d}}}"
	)
	s := exclusive(t)
	s.leftBehind("$NS-own")
	s.installWith(strictMode, namespaceNamed("$NS-own, labels: {tier: ours}"))
	s.enforced("t", namespace)
	writers := []scenario{s.as(account, "system:masters"), s.as(oddName, "system:masters"), s.as("member", "system:masters", "operators")}
	for _, writer := range writers {
		s.refused(writer.tryPatch(namespace, fmt.Sprintf(annotate, 9)), strictRefusal)
	}

	s.stop(false)
	s.start("--strict-exempt-users="+account+`,"`+strings.ReplaceAll(oddName, `"`, `""`)+`"`, "--strict-exempt-groups=others,operators")
	for i, writer := range writers {
		s.eventually(func() error { return writer.tryPatch(namespace, fmt.Sprintf(annotate, i)) })
	}
	for _, other := range []scenario{s, s.as("operators", "system:masters"), s.as("stranger", "system:masters", account)} {
		s.refused(other.tryPatch(namespace, fmt.Sprintf(annotate, 9)), strictRefusal)
	}
	writers[0].patch(namespace, "{metadata: {labels: {tier: theirs}}}")
	s.field(namespace, ".metadata.labels.tier", "ours")
	same(s, "r2", s.value(namespace, `.metadata.annotations.example\.com/range`))

	s.stop(false)
	s.start()
	attempt := 10
	s.eventually(func() error {
		if attempt++; writers[0].tryPatch(namespace, fmt.Sprintf(annotate, attempt)) == nil {
			return fmt.Errorf("%s is still exempt", account)
		}
		return nil
	})
	s.refused(writers[0].tryPatch(namespace, fmt.Sprintf(annotate, 9)), strictRefusal)
}
