package fakellm

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/text"
)

// Requests are read without types, to see exactly what was sent, and replies
// are written without them, so that nothing is shared with the clients under test.
type (
	node   = gjson.Result
	object map[string]any
)

// with returns a copy of o that has some fields changed.
func (o object) with(changes object) object {
	out := maps.Clone(o)
	maps.Copy(out, changes)
	return out
}

func encode(v any) string {
	data, err := text.PlainJSON(v)
	if err != nil {
		panic(fmt.Sprintf("fakellm: a reply is not JSON: %v", err))
	}
	return string(data)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// sendEvent writes one server-sent event, named after its type if it has one.
func sendEvent(w http.ResponseWriter, data object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := data["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(data))
	_ = http.NewResponseController(w).Flush() // it fails only if the client has gone
}

// parts returns a content field as a list of blocks. A bare string is one text block.
func parts(content node) []node {
	if content.Type == gjson.String {
		return []node{gjson.Parse(`{"text":` + content.Raw + `,"type":"text"}`)}
	}
	return content.Array()
}

// isIn reports whether a space-separated list has a word.
func isIn(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

var validName = regexp.MustCompile(`^[\w-]{1,64}$`).MatchString

func isObject(text string) bool { return gjson.Valid(text) && gjson.Parse(text).IsObject() }
