package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/kinds"
)

var (
	// identifier is a name that a template can write after a dot.
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	word       = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
)

// vagueKeys say nothing without the key above them.
var vagueKeys = []string{"enabled", "enable", "create", "name", "type", "kind", "mode", "value", "key", api.OwnField}

func wordsOf(keys path) []string { return word.FindAllString(strings.Join(keys, " "), -1) }

// nameFrom joins the last keys of a path in camel case.
func nameFrom(at path, keys int) (name string) {
	for i, next := range wordsOf(at[len(at)-keys:]) {
		if next == strings.ToUpper(next) && (i == 0 || strings.Contains(at.last(), "_")) {
			next = strings.ToLower(next)
		}
		if i > 0 {
			next = strings.ToUpper(next[:1]) + next[1:]
		}
		name += next
	}
	return name
}

// nameAll names each parameter after the last key of its path, and as many before it as it takes to tell them apart.
func nameAll(parameters []*parameter) error {
	// keys has the parameters that the user has not named.
	keys := map[*parameter]int{}
	for _, p := range parameters {
		if p.Name == "" {
			keys[p], p.Name = 1, nameFrom(p.at, 1)
		}
	}
	for {
		unclear := slices.DeleteFunc(slices.Clone(parameters), func(p *parameter) bool {
			isVague := keys[p] == 1 && slices.Contains(vagueKeys, p.Name)
			return keys[p] == 0 || keys[p] == len(p.at) || !isVague && checkName(p, parameters) == nil
		})
		if len(unclear) == 0 {
			break
		}
		for _, p := range unclear {
			keys[p]++
			p.Name = nameFrom(p.at, keys[p])
		}
	}
	for _, p := range parameters {
		if err := checkName(p, parameters); err != nil {
			return fmt.Errorf("--expose %s: %w: give it another, as NAME=%[1]s", p.at, err)
		}
	}
	return nil
}

func checkName(p *parameter, all []*parameter) error {
	if !identifier.MatchString(p.Name) || p.Name == api.OwnField {
		return fmt.Errorf("%q cannot be a field's name", p.Name)
	}
	for _, other := range all {
		if other != p && (other.Name == p.Name || other.field() == p.field()) {
			return fmt.Errorf("%s takes the name %q too", other.at, p.Name)
		}
	}
	return nil
}

// field is where an object of the kind sets the parameter.
func (p *parameter) field() string {
	if p.isPassword {
		return p.Name + kinds.SourceSuffix
	}
	return p.Name
}
