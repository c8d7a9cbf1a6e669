package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func each(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// oneSecret has a key for each value.
func oneSecret(count int) string {
	return doc("v1", "Secret", "name: all", "stringData: {"+each(count, "k%[1]d: password-%[1]d-of-many, ")+"}")
}

// rangingOver gives each key of one Secret an object, which holds an expression over its value.
func rangingOver(prelude, expression string) func(count int) string {
	text := prelude + "{{ range $key, $value := .parameters.p }}\n" + doc("v1", "ConfigMap", "name: {{ $key }} ", "data: {p: {{ "+expression+" | quote }} }") + "{{ end }}"
	return func(count int) string {
		return oneSecret(count) + templateDoc("echo", "parameters: [{name: p, type: object}]", text) +
			echoFrom("objectFieldRef: {apiVersion: v1, kind: Secret, name: all, jsonPath: .data}")
	}
}

func aParameterForEach(secrets func(count int) string, secretName string) func(count int) string {
	text := "{{ range $key, $value := .parameters }}\n" + doc("v1", "ConfigMap", "name: {{ $key }} ", "data: {p: {{ $value | quote }} }") + "{{ end }}"
	return func(count int) string {
		return secrets(count) + templateDoc("t", "parameters: ["+each(count, "{name: k%d}, ")+"]", text) +
			instanceDoc("name: one", "t", each(count, "{name: k%[1]d, valueFrom: {secretKeyRef: {name: "+secretName+", key: k%[1]d}}}, "))
	}
}

func aSecretForEach(count int) string {
	return each(count, doc("v1", "Secret", "name: s%[1]d", "stringData: {k%[1]d: password-%[1]d-of-many}"))
}

func anInstanceForEach(count int) string {
	return aSecretForEach(count) +
		templateDoc("t", "parameters: [{name: p}]", doc("v1", "ConfigMap", "name: {{ .instance.name }} ", "data: {p: {{ .parameters.p | quote }} }")) +
		each(count, instanceDoc("name: i%[1]d", "t", "{name: p, valueFrom: {secretKeyRef: {name: s%[1]d, key: k%[1]d}}}"))
}

// BenchmarkRenderOfManySecretValues renders 500 and then 2,000 values, with one object each.
// Its ratio is 4 for time that grows linearly, and 16 for time that grows with the square.
func BenchmarkRenderOfManySecretValues(b *testing.B) {
	const few, many = 500, 2000
	for _, c := range []struct {
		name  string
		input func(count int) string
	}{
		{"plain", rangingOver("", "b64dec $value")},
		{"hashed", rangingOver("", "sha256sum $value")},
		{"decoys refused", rangingOver(`{{ if contains "decoy" .parameters.p.k0 }}{{ fail "no" }}{{ end }}`, "b64dec $value")},
		{"a parameter each", aParameterForEach(oneSecret, "all")},
		{"a Secret each", aParameterForEach(aSecretForEach, "s%[1]d")},
		{"an instance each", anInstanceForEach},
	} {
		b.Run(c.name, func(b *testing.B) {
			took := map[int]time.Duration{}
			for b.Loop() {
				for _, count := range []int{few, many} {
					input, start := c.input(count), time.Now()
					got := templet(input, fromStdin)
					took[count] += time.Since(start)
					if masked := strings.Count(got.stdout, "[redacted]"); masked != count {
						b.Fatalf("%d of %d values are masked: %s", masked, count, got.stderr)
					}
				}
			}
			b.ReportMetric(float64(took[many])/float64(took[few]), "ratio")
			b.ReportMetric(took[many].Seconds()/float64(b.N), "s/2000")
		})
	}
}
