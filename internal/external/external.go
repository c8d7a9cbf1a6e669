// Package external describes what a render reads from outside its process.
//
// A render makes no request. It names what it lacks, and its caller fetches that
// and renders again. So no server's delay counts against the render's deadline.
package external

// MaxLookups is how many different lookups one render may make.
const MaxLookups = 100

// Lookup is the arguments of the function "lookup". Without a name it asks for a list.
type Lookup struct {
	APIVersion, Kind, Namespace, Name string
}

// Answers is what has been fetched for a render.
type Answers struct {
	// Lookups holds JSON, which is empty where nothing was found.
	Lookups map[Lookup][]byte
	// Refusals says why some of the empty ones were not allowed to look.
	Refusals map[Lookup]Refusal
	// Schemas holds the documents that a values schema refers to, by URL.
	Schemas map[string][]byte
}

// Refusal is why a lookup may not look.
type Refusal struct {
	// Target is the lookup, without a namespace if its kind has none.
	Target Lookup
	// Reason has the cause and the remedy. It is the same whether or not the object exists.
	Reason string
	// ByServer is set when the instance's rights are at fault, which can change at any time.
	ByServer bool
}

// Requests is what a render has asked for.
type Requests struct {
	// Lookups had no answer, and were taken to find nothing.
	Lookups []Lookup
	// Answered are its other lookups.
	Answered []Lookup
	// OnlyByChart are those of Lookups that a chart has made, and the gotemplate beside it has not.
	OnlyByChart []Lookup
	// Schema is a URL. The render has failed for want of it.
	Schema string
}

// Capabilities is what a Helm chart may know about the cluster.
type Capabilities struct {
	// KubeVersion is such as v1.34.3. Where it is empty, a chart sees Helm's built-in one.
	KubeVersion string
	// APIVersions holds each GROUP/VERSION and each GROUP/VERSION/KIND.
	APIVersions []string
	// WithBuiltIn adds the APIs that Helm assumes when it has no cluster.
	WithBuiltIn bool
}
