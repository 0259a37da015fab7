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

// framingTokens go around each block.
const framingTokens = 4

// readContent returns the text in a content field, and the tokens of all of it.
func (r *Request) readContent(content node) (text string, tokens int) {
	var texts []string
	for _, part := range parts(content) {
		if strings.Contains(part.Get("type").Str, "image") {
			tokens += r.readImage(part)
		} else {
			texts = append(texts, part.Get("text").Str)
		}
	}
	text = strings.Join(texts, "\n")
	return text, tokens + framingTokens + r.count(text)
}

// allowOnly rejects the fields of n that are not in the space-separated list. A
// lenient server notes only those that it knows to be wrong.
func (s *Server) allowOnly(r *Request, n node, allowed string) {
	for name := range n.Map() {
		noted := !s.Lenient || slices.Contains([]string{"temperature", "top_p", "top_k", "previous_response_id"}, name)
		r.rejectIf(noted && !slices.Contains(strings.Fields(allowed), name), "%s: extra inputs are not permitted", name)
	}
}

var validName = regexp.MustCompile(`^[\w-]{1,64}$`).MatchString

func isObject(text string) bool { return gjson.Valid(text) && gjson.Parse(text).IsObject() }
