package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// An Effect is what a tool can change.
type Effect string

// The effects.
const (
	ReadOnly Effect = ""        // nothing that lasts
	Edits    Effect = "edit"    // the files of a private copy
	Starts   Effect = "start"   // it starts a delegation
	Revises  Effect = "revise"  // it takes a delegation further
	Lands    Effect = "land"    // it takes a delegation further, perhaps into the user's files
	Discards Effect = "discard" // it drops a delegation
)

// TargetsDelegation reports whether the call's id names the delegation that it changes.
func (e Effect) TargetsDelegation() bool { return e == Revises || e == Lands || e == Discards }

// A Definition is all that is known about a tool before it runs. Each role keeps
// its definitions in one JSON file.
type Definition struct {
	Name        string          `json:"-"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Freeform marks a tool whose only argument is the string "input".
	Freeform bool `json:"freeform"`
	// Grammar is the lines of a Lark grammar for that string.
	Grammar []string `json:"grammar"`

	Kind   event.Activity `json:"kind"`
	Effect Effect         `json:"effect"`
	// Needs is the other role that the tool sets to work, if any.
	Needs event.Role `json:"needs"`
	// Verb and the value of the argument named by Subject make a call's title.
	Verb    string `json:"verb"`
	Subject string `json:"subject"`
	// Draft names a long argument that the user is shown while it is written.
	Draft string `json:"draft"`
}

// Offer returns the part of the definition that a model is sent.
func (d Definition) Offer() llm.Tool {
	return llm.Tool{
		Name: d.Name, Description: d.Description, Schema: d.Schema,
		Freeform: d.Freeform, Grammar: strings.Join(d.Grammar, "\n"), Eager: d.Draft != "",
	}
}

// WithArgument returns the definition with one more optional argument, and a sentence about it.
func (d Definition) WithArgument(name, schema, sentence string) Definition {
	extended, err := sjson.SetRawBytes(slices.Clone(d.Schema), "properties."+name, []byte(schema))
	if err != nil {
		panic(err) // the name and both schemas are constants
	}
	d.Schema = extended
	d.Description += " " + sentence
	return d
}

// title says in a few words what a call does, as in "reading a.go, b.go".
func (d Definition) title(input string) string {
	var subjects []string
	if d.Subject != "" {
		for _, value := range gjson.Get(input, d.Subject).Array() {
			subjects = append(subjects, value.String())
		}
	}
	return strings.TrimSpace(cmp.Or(d.Verb, d.Name) + " " + strings.Join(subjects, ", "))
}

// Definitions reads a package's tool definitions, a JSON object keyed by tool
// name, when the first is needed.
func Definitions(data []byte) func(name string) Definition {
	all := sync.OnceValue(func() (definitions map[string]Definition) {
		var compact bytes.Buffer
		if err := json.Compact(&compact, data); err != nil {
			panic(err) // the data is embedded
		}
		if err := json.Unmarshal(compact.Bytes(), &definitions); err != nil {
			panic(err)
		}
		return definitions
	})
	return func(name string) Definition {
		definition := all()[name]
		definition.Name = name
		return definition
	}
}
