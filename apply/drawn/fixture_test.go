package drawn_test

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/templet-io/templet/apply/drawn"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

type fields = map[string]any

// draw is what one render drew. The second stands for the clock, which two quick renders share.
type draw struct{ password, token, second string }

var (
	applied = draw{"appliedPassword0", "tokenApplied0", "10:00:00"}
	first   = draw{"firstPassword111", "tokenFirst111", "11:30:00"}
	second  = draw{"secondPassword22", "tokenSecond22", "11:30:00"}
)

type template func(draw) []object.Rendered

func manifest(kind, name, section string, content fields) object.Rendered {
	whole := fields{"apiVersion": "v1", "kind": kind, "metadata": fields{"name": name}, section: content}
	return object.Rendered{Ref: object.Ref{APIVersion: "v1", Kind: kind, Namespace: "shop", Name: name}, JSON: []byte(jsonvalue.Text(whole))}
}

func configMap(name string, data fields) object.Rendered {
	return manifest("ConfigMap", name, "data", data)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// holdersOf gives the objects as the server holds them after an apply.
func holdersOf(objects []object.Rendered) (holders []drawn.Holder) {
	for _, rendered := range objects {
		decoded, _ := jsonvalue.Decode(rendered.JSON)
		content := decoded.(fields)
		if plain, ok := content["stringData"].(fields); ok {
			content["data"] = jsonvalue.Map(plain, func(text any) any { return encode(text.(string)) })
			delete(content, "stringData")
		}
		owned := fieldtree.Tree{".": {}}
		for key := range content["data"].(fields) {
			owned["f:"+key] = fieldtree.Tree{}
		}
		holders = append(holders, drawn.Holder{
			Ref: rendered.Ref, Applied: true, Content: content, Ours: fieldtree.Tree{"f:data": owned},
			WasRenderedAs: func(renderedJSON []byte) bool { return bytes.Equal(renderedJSON, rendered.JSON) },
		})
	}
	return holders
}

func remove(holder *drawn.Holder) { *holder = drawn.Holder{Ref: holder.Ref, Applied: true} }

// edit writes the value as someone else, who then owns it.
func edit(holder *drawn.Holder, value string) {
	holder.Content["data"].(fields)["key"] = value
	delete(holder.Ours["f:data"], "f:key")
}

func takeBack(holder *drawn.Holder) { holder.TakenBack, holder.Trusted, holder.Ours = true, true, nil }

func show(objects []object.Rendered) string {
	var text strings.Builder
	for _, rendered := range objects {
		text.WriteString("\n" + rendered.String() + " " + string(rendered.JSON))
	}
	return text.String()
}
