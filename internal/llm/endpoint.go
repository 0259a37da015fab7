package llm

import (
	"context"
	"net/http"
	"strings"
)

// A Wire is a request format.
type Wire string

// The formats: Anthropic's Messages, and OpenAI's Responses and Chat Completions.
const (
	Anthropic Wire = "anthropic"
	Responses Wire = "responses"
	Chat      Wire = "chat"
)

// A Platform is a cloud that serves a vendor's models in a way of its own.
type Platform string

// The platforms.
const (
	Azure   Platform = "azure"
	Bedrock Platform = "bedrock"
	Foundry Platform = "foundry"
	Vertex  Platform = "vertex"
)

// An Endpoint is where a provider is, and how to speak to it.
type Endpoint struct {
	// Name is the provider's name, for bills and messages.
	Name     string
	Wire     Wire
	Platform Platform // or ""
	// BaseURL includes /v1 for [Responses] and [Chat], and does not for
	// [Anthropic]. Empty is the vendor's own address.
	BaseURL string
	// Key may be empty, for a local server. KeyEnv names the variable that it
	// came from, for messages.
	Key, KeyEnv string
	// Token marks a key that is sent only as a bearer token.
	Token bool
	// NewKey, if set, gives the key: at the first request, and again when the provider refuses it.
	NewKey func(context.Context) (string, error)
	// Headers go with every request.
	Headers map[string]string
	// Deployments holds the provider's own name for a model, where it has one.
	Deployments map[string]string
	// Window and MaxOutput are the user's limits for its models, or 0.
	Window, MaxOutput int
	// Notify, if set, is given what the user should hear while a request goes on.
	Notify func(string)
	// Transport, if set, carries the requests in place of the network.
	Transport http.RoundTripper
}

// IsBedrockRuntime reports whether this is the one of Bedrock's two addresses that has the newest models.
func (e Endpoint) IsBedrockRuntime() bool {
	return e.Platform == Bedrock && strings.Contains(e.BaseURL, "bedrock-runtime")
}
