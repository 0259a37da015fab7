package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/text"
)

// Codex is the provider, and the wire, that stands for the Codex CLI.
const Codex = "codex"

const (
	anthropic  = "anthropic"
	openai     = "openai"
	ollama     = "ollama"
	openrouter = "openrouter"
	gemini     = "gemini"
	deepseek   = "deepseek"
	moonshot   = "moonshot"
)

// A Provider is a server and the key that belongs to it.
type Provider struct {
	Name     string
	Wire     string // anthropic, responses, chat or codex
	Platform string // azure, bedrock, foundry, vertex or ""
	BaseURL  string

	Key        string
	KeyEnv     string // the variable that holds the key; "" if none is needed
	KeyCommand string // the command line that prints the key, in place of the two above
	Token      bool   // the key is only ever sent as a bearer token
	Headers    map[string]string

	Deployments map[string]string // the provider's own name for a model
	Window      int               // the context size in tokens; 0 leaves it to the model
	MaxOutput   int               // the most tokens in a reply; 0 leaves it to the model

	declared bool              // the user's file has a table for it
	sources  map[string]string // by field
}

func (p Provider) charges() bool { return p.hasCredential() || p.KeyEnv != "" || p.Name == Codex }

func (p Provider) hasCredential() bool {
	return p.Key != "" || p.KeyCommand != "" || len(p.SecretHeaders()) > 0
}

// Metered reports whether every model at the provider is taken to cost money. A server of the user's own may have a
// key too, so one at a private address is not.
func (p Provider) Metered() bool {
	u, err := url.Parse(p.BaseURL)
	if err != nil || !p.charges() {
		return false
	}
	ip := net.ParseIP(u.Hostname())
	private := u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate()
	return !private || p.Name == openrouter || p.Platform != ""
}

var builtIn = []Provider{
	{Name: anthropic, Wire: "anthropic", BaseURL: "https://api.anthropic.com", KeyEnv: "ANTHROPIC_API_KEY"},
	{Name: openai, Wire: "responses", BaseURL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY"},
	{Name: Codex, Wire: Codex},
	{Name: openrouter, Wire: "chat", BaseURL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"},
	{
		Name: gemini, Wire: "chat",
		BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", KeyEnv: "GEMINI_API_KEY",
	},
	{Name: deepseek, Wire: "chat", BaseURL: "https://api.deepseek.com", KeyEnv: "DEEPSEEK_API_KEY"},
	{Name: moonshot, Wire: "chat", BaseURL: "https://api.moonshot.ai/v1", KeyEnv: "MOONSHOT_API_KEY"},
	{Name: ollama, Wire: "chat", BaseURL: "http://localhost:11434/v1"},
	{Name: "vllm", Wire: "chat", BaseURL: "http://localhost:8000/v1"},
	{Name: "llamacpp", Wire: "chat", BaseURL: "http://localhost:8080/v1"},
}

// platformWires has the wire that each cloud usually speaks.
var platformWires = map[string]string{"azure": "responses", "bedrock": "anthropic", "foundry": "anthropic", "vertex": "anthropic"}

// takeProviders sets up the built-in providers and those of the user's entries, and returns the other entries.
func (c *Config) takeProviders(user []entry) (rest []entry, err error) {
	c.Providers = map[string]Provider{}
	for _, p := range builtIn {
		p.sources = map[string]string{}
		c.Providers[p.Name] = p
	}
	if rest, err = takeTables(user, providersTable, c.addProvider); err != nil {
		return nil, err
	}
	for name, p := range c.Providers {
		err = errors.Join(err, p.connect(c.env))
		c.Providers[name] = p
	}
	return rest, err
}

func (c *Config) addProvider(t *table) error {
	name := text.Plain(t.name)
	usual := c.Providers[name]
	p := Provider{
		Name:        name,
		Platform:    read(t, "platform", "", oneOf("platform", slices.Sorted(maps.Keys(platformWires))...)),
		BaseURL:     read(t, "base_url", usual.BaseURL, parseAddress),
		Key:         cleanKey(t.fields["key"].text),
		KeyCommand:  t.fields["key_command"].text,
		Deployments: t.pairs["deployments"],
		Window:      read(t, "context_window", 0, parseCount),
		MaxOutput:   read(t, "max_output", 0, parseCount),
		declared:    true,
		sources:     map[string]string{},
	}
	for field, e := range t.fields {
		p.sources[field] = e.source
	}
	// These names also suit a server of the user's own, and a cloud has its own keys.
	ownServer := t.has("base_url") && slices.Contains([]string{gemini, deepseek, moonshot}, name)
	if ownServer || p.Platform != "" || p.KeyCommand != "" {
		usual.KeyEnv = ""
	}
	p.KeyEnv = read(t, "key_env", usual.KeyEnv, parseVariable)
	p.Wire = read(t, "wire", cmp.Or(platformWires[p.Platform], usual.Wire, "chat"), oneOf("wire", "anthropic", "responses", "chat"))
	switch {
	case name == Codex:
		return errors.New("the Codex CLI takes its address and login from its own configuration")
	case name == "" || strings.ContainsAny(name, "/: "):
		return errors.New("name the provider with one word, as in [providers.groq]")
	case p.BaseURL == "":
		return fmt.Errorf("the new provider %s needs a base_url%s", quote(name), text.Suggest(name, slices.Sorted(maps.Keys(c.Providers))))
	case p.KeyCommand != "" && (t.has("key") || t.has("key_env")):
		return fmt.Errorf("give %s a key_command or a key, not both", name)
	case slices.Contains(slices.Collect(maps.Values(p.Deployments)), ""):
		return errors.New(`name the deployment of each model, as in deployments = { "gpt-5.6-luna" = "my-luna" }`)
	}
	err := p.addHeaders(t.pairs["headers"])
	c.Providers[name] = p
	return err
}

// cleanKey drops what pasting adds to a key: spaces, line breaks, invisible marks and quotes.
func cleanKey(s string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, s), `"'“”‘’`)
}

// parseAddress does not quote a bad address, which may hold a password.
func parseAddress(s string) (string, error) {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		return "", errors.New("is not a web address; write one such as https://example.com/v1 or http://localhost:8080/v1")
	}
	return strings.TrimRight(u.String(), "/"), nil
}
