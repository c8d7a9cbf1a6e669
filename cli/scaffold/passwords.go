package scaffold

import (
	"regexp"
	"strings"
)

var (
	// secretEnding is matched against the words of a path. A bare "secret" or "key" is more often the name of one.
	secretEnding = regexp.MustCompile(`(^| )(\w*password|passwd|pass|passphrase|token|apikey|credentials|secret \w+ secret|` +
		`(client|cookie|jwt|shared|signing|session|webhook|api|app) secret|(api|access|private|secret|license|encryption|signing|master|tls) key)( value)?$`)
	// namesSecret finds the paths that say where a secret is, or whether to use one.
	namesSecret = regexp.MustCompile(`(^| )(existing|automount|ref|secret keys|password secret key)( |$)`)
)

// looksLikePassword goes by the name of a value that may be a string.
func looksLikePassword(at path) bool {
	text := strings.ToLower(strings.Join(wordsOf(at), " "))
	return secretEnding.MatchString(text) && !namesSecret.MatchString(text)
}
