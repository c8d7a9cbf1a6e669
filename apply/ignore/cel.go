package ignore

import (
	"fmt"
	"strconv"
	"strings"
)

// maxRuleBytes keeps an expression well under the server's limit of 100,000 characters.
const maxRuleBytes = 64 << 10

// UnchangedCEL returns an expression that holds when oldObject and object
// differ in ignored paths only. Keys enter it as quoted literals and in no other way.
func UnchangedCEL(ignored Paths) (expression string, fits bool) {
	var w celWriter
	w.same("oldObject", "object", ignored, 0)
	return w.String(), w.Len() <= maxRuleBytes
}

type celWriter struct {
	strings.Builder
}

func (w *celWriter) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

// same compares two values, either of which is null when absent.
func (w *celWriter) same(before, after string, ignored Paths, depth int) {
	keys, indexes := ignored.next()
	switch {
	case ignored.Whole() || w.Len() > maxRuleBytes:
		w.printf("true")
		return
	case len(ignored) == 0:
		w.printf("%s == %s", before, after)
		return
	}
	// A one-item list names a value: Kubernetes' CEL has no bind.
	a, b := fmt.Sprintf("a%d", depth), fmt.Sprintf("b%d", depth)
	w.printf("[[dyn(%s), dyn(%s)]].all(p%d, ", before, after, depth)
	before, after = fmt.Sprintf("p%d[0]", depth), fmt.Sprintf("p%d[1]", depth)
	w.printf("%s == %s", before, after)
	if len(keys) > 0 {
		w.printf(" || %s", bothAs("map", "{}", before, after, a, b))
		w.sameMembers(a, b, keys, ignored, depth)
		w.printf("))")
	}
	if len(indexes) > 0 {
		w.printf(" || %s", bothAs("list", "[]", before, after, a, b))
		w.sameItems(a, b, indexes, ignored, depth)
		w.printf("))")
	}
	w.printf(")")
}

// bothAs opens two scopes in which a and b are containers of one type, empty when absent.
func bothAs(typeName, empty, before, after, a, b string) string {
	is := func(value string) string {
		return fmt.Sprintf("(%s == null || type(%s) == %s)", value, value, typeName)
	}
	as := func(value, name string) string {
		return fmt.Sprintf("[%s == null ? dyn(%s) : %s].all(%s, ", value, empty, value, name)
	}
	return is(before) + " && " + is(after) + " && " + as(before, a) + as(after, b)
}

func (w *celWriter) sameMembers(a, b string, keys []string, ignored Paths, depth int) {
	list := CELList(keys)
	w.printf("%[1]s.all(k, k in %[3]s || k in %[2]s && %[1]s[k] == %[2]s[k]) && %[2]s.all(k, k in %[3]s || k in %[1]s)", a, b, list)
	for _, key := range keys {
		if rest := ignored.Member(key); !rest.Whole() {
			member := func(of string) string {
				return fmt.Sprintf("(%[2]s in %[1]s ? %[1]s[%[2]s] : null)", of, strconv.QuoteToASCII(key))
			}
			w.printf(" && ")
			w.same(member(a), member(b), rest, depth+1)
		}
	}
}

func (w *celWriter) sameItems(a, b string, indexes []int, ignored Paths, depth int) {
	if ignored.Item(anyIndex).Whole() {
		w.printf("true")
		return
	}
	i, item := fmt.Sprintf("i%d", depth), fmt.Sprintf("v%d", depth)
	other := fmt.Sprintf("%s[%s]", b, i)
	var named []string
	w.printf("size(%s) == size(%s) && %s.all(%s, %s, ", a, b, a, i, item)
	for _, index := range indexes {
		if index != anyIndex {
			named = append(named, strconv.Itoa(index))
			w.printf("(%s != %d || ", i, index)
			w.same(item, other, ignored.Item(index), depth+1)
			w.printf(") && ")
		}
	}
	w.printf("(%s in [%s] || ", i, strings.Join(append(named, "-1"), ", "))
	w.same(item, other, ignored.Item(anyIndex), depth+1)
	w.printf("))")
}

// CELList returns texts as a CEL list.
func CELList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.QuoteToASCII(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
