package verbatim

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/templet-io/templet/render/guard"
)

// A tracer stands for a character that means something between double quotes. It has the same length, and no case,
// so a function such as trunc or lower treats both alike.
const (
	backslashTracer = "\x01"
	quoteTracer     = "\x02"
)

var (
	toTracers   = strings.NewReplacer(`\`, backslashTracer, `"`, quoteTracer)
	fromTracers = strings.NewReplacer(backslashTracer, `\`, quoteTracer, `"`)
)

// followEscapes serves a function whose result no longer shows where its values start and end.
// It finds their backslashes and quotes there, and makes each a value of its own.
func (t *Tracker) followEscapes(c Call) any {
	if !t.sawBackslash {
		return c.Result
	}
	args, holdBackslash := t.withTracers(c.Args)
	if !holdBackslash {
		return c.Result
	}
	traces := t.trace(c, args)
	return guard.MapStrings(c.Result, func(text string, _ bool) string {
		traced, found := traces[text]
		if !found {
			return text
		}
		model := strings.NewReplacer(backslashTracer, t.character(`\`), quoteTracer, t.character(`"`)).Replace(traced)
		if shadow, origin := t.guard.ShadowOf(text); origin >= 0 {
			model = t.guard.Remember(model, shadow, origin)
		}
		return t.withModel(text, model)
	})
}

func (t *Tracker) character(text string) string {
	return t.placeholder(value{kind: Untyped, text: text, shadow: text})
}

// withTracers returns the arguments with tracers in each value that has a backslash.
func (t *Tracker) withTracers(args []any) (traced []any, holdBackslash bool) {
	models, _ := t.modelsOf(args)
	traced = guard.MapStrings(models, func(model string, _ bool) string {
		return t.replace(model, func(v value, _ slot) string {
			if !strings.Contains(v.text, `\`) && v.text != `"` {
				return v.written()
			}
			holdBackslash = true
			return toTracers.Replace(v.written())
		})
	}).([]any)
	return traced, holdBackslash
}

// trace gives the strings of a call's result their forms with tracers.
func (t *Tracker) trace(c Call, args []any) map[string]string {
	traces := map[string]string{}
	note := func(traced string, _ bool) string {
		text := fromTracers.Replace(traced)
		traces[text] = traced
		return text
	}
	if c.Again != nil && reflect.DeepEqual(guard.MapStrings(c.Again(args), note), c.Result) {
		return traces
	}
	clear(traces)
	// The function looks for these characters. Unless the template has brought or added a backslash, all that are left are the values'.
	subject, _ := Call{Name: c.Name, Args: args}.subject().(string)
	if !strings.Contains(subject, `\`) && strings.Count(fmt.Sprint(c.Result), `\`) <= strings.Count(subject, backslashTracer) {
		guard.MapStrings(c.Result, func(text string, isKey bool) string {
			return note(strings.ReplaceAll(text, `\`, backslashTracer), isKey)
		})
	}
	return traces
}
