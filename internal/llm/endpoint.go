package llm

import "net/http"

// A Wire is a request format.
type Wire string

// The formats: Anthropic's Messages, and OpenAI's Responses and Chat Completions.
const (
	Anthropic Wire = "anthropic"
	Responses Wire = "responses"
	Chat      Wire = "chat"
)

// An Endpoint is where a provider is, and how to speak to it.
type Endpoint struct {
	// Name is the provider's name, for bills and messages.
	Name string
	Wire Wire
	// BaseURL includes /v1 for [Responses] and [Chat], and does not for
	// [Anthropic]. Empty is the vendor's own address.
	BaseURL string
	// Key may be empty, for a local server. KeyEnv names the variable that it
	// came from, for messages.
	Key, KeyEnv string
	// Transport, if set, carries the requests in place of the network.
	Transport http.RoundTripper
}
