package apply

import "github.com/templet-io/templet/internal/apply/ignore"

// Paths is a set of ignoreFields paths.
type Paths []path

type path []step

type step struct{ parsed ignore.Step }

// ParsePath parses one entry of ignoreFields: keys joined by dots, with [*] or
// [0] for list items and \. for a dot inside a key.
func ParsePath(text string) (Paths, error) {
	parsed, err := ignore.Parse(text)
	if err != nil {
		return nil, err
	}
	var steps path
	for _, one := range parsed[0] {
		steps = append(steps, step{one})
	}
	return Paths{steps}, nil
}

func (p Paths) parsed() (paths ignore.Paths) {
	for _, one := range p {
		var steps []ignore.Step
		for _, step := range one {
			steps = append(steps, step.parsed)
		}
		paths = append(paths, steps)
	}
	return paths
}
