package oracle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/e2e/internal/cluster"
	"github.com/templet-io/templet/internal/object"
)

const (
	helmUser = "helm"
	// objectsWritten stands for any number of writes to ordinary objects in a row.
	objectsWritten = "objects"
)

// recorder is a webhook that admits everything. The API server calls it before each write, so it has them in their true order.
type recorder struct {
	server *httptest.Server

	mu      sync.Mutex
	called  bool
	order   []string
	written map[object.Ref]bool
}

func startRecorder(ctx context.Context, admin *cluster.Client) (*recorder, error) {
	r := &recorder{written: map[object.Ref]bool{}}
	r.server = httptest.NewTLSServer(r)
	err := admin.Apply(ctx, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: recorder}
webhooks:
  - name: recorder.example.com
    clientConfig: {url: %q, caBundle: %s}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    rules: [{operations: [CREATE, UPDATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]
    matchConditions: [{name: either-tool, expression: "request.userInfo.username in ['%s', '%s']"}]
`, r.server.URL, cluster.CABundle(r.server), helmUser, cluster.ControllerUser))
	if err != nil {
		return nil, err
	}
	return r, cluster.Await(ctx, func() error {
		_, err := admin.Kubectl("create", "configmap", "probe", "--dry-run=server", "--as", helmUser, "--as-group", "system:masters")
		r.mu.Lock()
		defer r.mu.Unlock()
		if !r.called {
			return errors.Join(err, errors.New("the API server does not call the recorder"))
		}
		return nil
	})
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.note(review.Request)
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	_ = json.NewEncoder(w).Encode(review)
}

func (r *recorder) note(request *admissionv1.AdmissionRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.called = true
	next, last := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	if *request.DryRun || next.UnmarshalJSON(request.Object.Raw) != nil || isBookkeeping(next) {
		return
	}
	r.written[object.RefTo(next)] = true
	created := last.UnmarshalJSON(request.OldObject.Raw) != nil
	switch marks := object.MarksOf(next); {
	case marks.HelmHook:
		// templet updates some hooks in place, where Helm replaces them.
		if created || marks.JobVersion != object.MarksOf(last).JobVersion && marks.JobVersion != "" {
			r.order = append(r.order, next.GetKind()+" "+next.GetName())
		}
	case created || !maps.Equal(fieldsOf(last), fieldsOf(next)):
		r.order = append(r.order, objectsWritten)
	}
}

// takeOrder returns the hooks that have started since the last call, with the writes between them.
func (r *recorder) takeOrder() (order []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	order, r.order = r.order, nil
	return slices.CompactFunc(order, func(a, b string) bool { return a == b && a == objectsWritten })
}

// everWritten returns what either tool has written.
func (r *recorder) everWritten() []object.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.written))
}

func (r *recorder) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.order, r.written = nil, map[object.Ref]bool{}
}
