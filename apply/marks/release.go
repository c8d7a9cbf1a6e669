package marks

import "strings"

// Release is what a released object remembers, so that a later instance of the
// same name can take it back. It is stored as NAMESPACE/NAME[;adopted][;claims][;inputs=DIGEST].
type Release struct {
	// From is the NAMESPACE/NAME of the instance that let the object go.
	From    string
	Adopted bool
	// ForClaims is set for a Secret that an ordinary deletion has left beside a claim.
	ForClaims bool
	// Inputs is the digest of the inputs that the object was last applied from, if known.
	Inputs string
}

// ParseRelease reads the value of object.AnnotationReleasedFrom.
func ParseRelease(text string) Release {
	parts := strings.Split(text, ";")
	release := Release{From: parts[0]}
	for _, part := range parts[1:] {
		if digest, found := strings.CutPrefix(part, "inputs="); found {
			release.Inputs = digest
		}
		release.Adopted, release.ForClaims = release.Adopted || part == "adopted", release.ForClaims || part == "claims"
	}
	return release
}

func (r Release) String() string {
	text := r.From
	if r.Adopted {
		text += ";adopted"
	}
	if r.ForClaims {
		text += ";claims"
	}
	if r.Inputs != "" {
		text += ";inputs=" + r.Inputs
	}
	return text
}
