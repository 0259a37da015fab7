package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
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

	providersTable = "providers"
	pricesTable    = "prices"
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

	declared bool // the user's file has a table for it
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

func (e entry) in(table string) bool { return len(e.path) > 1 && canonical(e.path[0]) == table }

// field returns the last part of the key of an entry under [table.NAME], which must be one of fields.
func (e entry) field(fields ...string) (string, error) {
	name := canonical(e.path[len(e.path)-1])
	switch {
	case len(e.path) < 3:
		return "", fmt.Errorf("belongs under a heading such as [%s.NAME]", canonical(e.path[0]))
	case !slices.Contains(fields, name):
		hint := cmp.Or(misplaced(e), text.Suggest(name, fields), "; use one of "+strings.Join(fields, ", "))
		return "", fmt.Errorf("unknown setting%s", hint)
	case e.list != nil:
		return "", errors.New("takes one value, not a list")
	}
	return name, nil
}

// applyTables takes the providers and prices from the user's entries, and returns the others.
func (c *Config) applyTables(user []entry, env environment) (rest []entry, err error) {
	c.Providers = map[string]Provider{}
	for _, p := range builtIn {
		c.Providers[p.Name] = p
	}
	var prices []entry
	headings := map[string]string{}
	for _, e := range user {
		switch {
		case e.in(providersTable):
			if err := c.setProvider(e); err != nil {
				return nil, e.wrapError(err)
			}
			headings[text.Plain(e.path[1])] = cmp.Or(headings[text.Plain(e.path[1])], e.source)
		case e.in(pricesTable):
			prices = append(prices, e)
		default:
			rest = append(rest, e)
		}
	}
	names := slices.Sorted(maps.Keys(c.Providers))
	for i, name := range names {
		if name != Codex && c.Providers[name].BaseURL == "" {
			others := slices.Delete(slices.Clone(names), i, i+1)
			return nil, fmt.Errorf("%s: the new provider %s needs a base_url%s", headings[name], quote(name), text.Suggest(name, others))
		}
		if err := c.connect(name, env); err != nil {
			return nil, err
		}
	}
	return rest, c.setPrices(prices)
}

func providerKey(name, field string) string { return providersTable + "." + name + "." + field }

func (c *Config) setProvider(e entry) error {
	member := "" // of a table within the provider's
	if len(e.path) > 3 && slices.Contains([]string{headersTable, deploymentsTable}, canonical(e.path[2])) {
		member = strings.Join(e.path[3:], ".") // TOML splits an unquoted gpt-5.6-luna at the dot
		e.path = e.path[:3]
	}
	field, err := e.field("wire", "platform", "base_url", "key_env", "key", "key_command", headersTable,
		deploymentsTable, "context_window", "max_output")
	if err != nil {
		return err
	}
	name := text.Plain(e.path[1])
	switch {
	case name == Codex:
		return errors.New("the Codex CLI takes its address and login from its own configuration")
	case len(e.path) > 3 || name == "" || strings.ContainsAny(name, "/: "):
		return errors.New("name the provider with one word, as in [providers.groq]")
	}
	p, ok := c.Providers[name]
	if !ok {
		p = Provider{Name: name, Wire: "chat"}
	}
	switch field {
	case "wire":
		p.Wire, err = oneOf("wire", e.text, []string{"anthropic", "responses", "chat"})
	case "platform":
		p.Platform, err = oneOf("platform", e.text, []string{"azure", "bedrock", "foundry", "vertex"})
	case "key_command":
		p.KeyCommand = e.text
	case headersTable:
		err = p.setHeader(member, e.text)
	case deploymentsTable:
		err = p.setDeployment(member, e.text)
	case "max_output":
		p.MaxOutput, err = parseCount(e.text)
	case "base_url":
		p.BaseURL, err = parseAddress(e.text)
	case "key_env":
		p.KeyEnv, err = parseVariable(e.text)
	case "key":
		p.Key = cleanKey(e.text)
	case "context_window":
		p.Window, err = parseCount(e.text)
	}
	p.declared = true
	c.Providers[name] = p
	c.sources[providerKey(name, field)] = e.source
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

func (c *Config) showProviders(add func(key, value string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p := c.Providers[name]
		inUse := p.declared || slices.ContainsFunc(c.models(), func(m Model) bool { return m.Provider == name })
		if name == Codex || !inUse {
			continue
		}
		add(providerKey(name, "wire"), p.Wire)
		add(providerKey(name, "base_url"), maskAddress(p.BaseURL))
		for _, optional := range [][2]string{
			{"platform", p.Platform},
			{headersTable, strings.Join(slices.Sorted(maps.Keys(p.Headers)), ", ")},
			{deploymentsTable, strings.Join(slices.Sorted(maps.Values(p.Deployments)), ", ")},
		} {
			if optional[1] != "" {
				add(providerKey(name, optional[0]), optional[1])
			}
		}
		switch {
		case p.KeyCommand != "":
			program, _, _ := strings.Cut(p.KeyCommand, " ")
			add(providerKey(name, "key_command"), program+" "+mask)
		case p.Key != "":
			add(providerKey(name, "key"), maskKey(p.Key))
		case p.KeyEnv != "":
			add(providerKey(name, "key"), "missing; set "+p.KeyEnv)
		}
		if p.Window > 0 {
			add(providerKey(name, "context_window"), strconv.Itoa(p.Window))
		}
		if p.MaxOutput > 0 {
			add(providerKey(name, "max_output"), strconv.Itoa(p.MaxOutput))
		}
	}
}

const mask = "****"

// maskKey keeps the end of a long key, as vendors' consoles do, to tell keys apart.
func maskKey(key string) string {
	if runes := []rune(key); len(runes) >= 32 {
		return mask + string(runes[len(runes)-4:])
	}
	return mask
}

func maskAddress(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return mask
	}
	shown := u.Host + u.EscapedPath()
	if u.User != nil {
		shown = mask + "@" + shown
	}
	if u.RawQuery != "" {
		shown += "?" + mask
	}
	return u.Scheme + "://" + shown
}
