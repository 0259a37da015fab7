package event

import "encoding/json"

// A Speaker is the author of a [Message].
type Speaker string

// The speakers. All that bungyo tells a model outside a tool result comes from User.
const (
	User      Speaker = "user"
	Assistant Speaker = "assistant"
	Tool      Speaker = "tool"
)

// Message is one entry of a model's conversation. Conversations only grow.
// Each tool result is a message of its own.
type Message struct {
	Conversation string  `json:"conversation"`
	From         Speaker `json:"from"`
	Text         string  `json:"text,omitempty"`

	// Images belong to a user or tool message.
	Images []Image `json:"images,omitempty"`
	// Shared marks a user message up to which other conversations begin alike.
	Shared bool `json:"shared,omitempty"`

	// Branch is set on a user message that stands for some of those before it.
	Branch *Branch `json:"branch,omitempty"`
	// Parts, if there are any, say what a user message says, but as calls and their results. A provider that takes
	// them is sent them in its place, because a model trusts a tool's result less than the user's words.
	Parts []Message `json:"parts,omitempty"`
	// Quotes are the lines of files that a user or tool message shows.
	Quotes []Quote `json:"quotes,omitempty"`

	// Calls are an assistant message's complete tool calls.
	Calls []Call `json:"calls,omitempty"`
	// Raw is an assistant message as its provider sent it, reasoning included.
	// The adapter for Wire replays it; any other uses Text and Calls.
	Raw  json.RawMessage `json:"raw,omitempty"`
	Wire string          `json:"wire,omitempty"`
	// Model is the model that wrote an assistant message.
	Model string `json:"model,omitempty"`
	// ContextTokens is the conversation's size up to and including an assistant
	// message, as its provider counted it, or 0 if it did not.
	ContextTokens int `json:"context_tokens,omitempty"`
	// ReasoningTokens counts the hidden reasoning that is paid for again whenever an assistant message is sent.
	ReasoningTokens int `json:"reasoning_tokens,omitempty"`

	// CallID names the call that a tool message answers.
	CallID  string `json:"call_id,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	// Topic is set on a tool message that reports on a delegation.
	Topic Topic `json:"topic,omitzero"`
}

// A Branch says which messages are no longer sent to the model.
type Branch struct {
	// From is the index of the first of them among all of the conversation's messages.
	From int `json:"from"`
	// ReadOnce says that no later turn is expected to read the message, so caching it would not pay.
	ReadOnce bool `json:"read_once,omitempty"`
}

// A Topic is what a report on a delegation is about.
type Topic struct {
	Delegation string `json:"delegation"`
	// Page numbers the page of a diff that it holds, from 1, out of Pages. Both are 0 if it holds none.
	Page  int `json:"page,omitempty"`
	Pages int `json:"pages,omitempty"`
	// Unchecked says that one of the diff's checks failed without running a test, so the reviewer is likely to run its own.
	Unchecked bool `json:"unchecked,omitempty"`
}

// A Call is a model's use of a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is the arguments' JSON text as the model wrote it, so it may be
	// malformed. A free-form call's text is wrapped as {"input": text}.
	Input string `json:"input"`
}

// A Quote identifies consecutive lines of a file, as they were when a model was shown them.
type Quote struct {
	Path string `json:"path"`
	From int    `json:"from"`
	// Sums holds a checksum of four bytes for each line.
	Sums []byte `json:"sums"`
}

// An Image is a picture as a model is sent it.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
	// Width and Height are in pixels. Older records lack them.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Ref is set if the user attached it. By that, a brief can pass it on.
	Ref string `json:"ref,omitempty"`
}

// Type implements [Body].
func (Message) Type() string { return "message" }
