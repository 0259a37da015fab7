package config

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/lazy"
)

const (
	headersTable     = "headers"
	deploymentsTable = "deployments"

	tokenVariable = "ANTHROPIC_AUTH_TOKEN"
)

// variablePrefixes begin the names of the variables that the vendors' own SDKs read.
var variablePrefixes = map[string]string{anthropic: "ANTHROPIC_", openai: "OPENAI_"}

// IsCredentialVariable reports whether a variable holds a provider's key or headers.
func (c *Config) IsCredentialVariable(name string) bool {
	for _, p := range c.Providers {
		if p.KeyEnv == name || name == variablePrefixes[p.Name]+"CUSTOM_HEADERS" {
			return true
		}
	}
	return name == tokenVariable || slices.ContainsFunc(builtIn, func(b Provider) bool { return b.KeyEnv == name })
}

// complete fills in what follows from the rest of a provider's table.
func (c *Config) complete(name string) error {
	p := c.Providers[name]
	given := func(field string) bool { return c.sources[providerKey(name, field)] != "" }
	if p.Platform != "" && !given("wire") {
		p.Wire = "anthropic"
		if p.Platform == "azure" {
			p.Wire = "responses"
		}
	}
	// These names also suit a server of the user's own, and a cloud has its own keys.
	ownServer := given("base_url") && slices.Contains([]string{gemini, deepseek, moonshot}, name)
	elsewhere := ownServer || p.Platform != ""
	vendorKeyUnfit := elsewhere && !given("key_env")
	if vendorKeyUnfit || p.KeyCommand != "" {
		p.KeyEnv = ""
	}
	if p.KeyCommand != "" && (given("key") || given("key_env")) {
		return fmt.Errorf("%s: give %s a key_command or a key, not both", c.sources[providerKey(name, "key_command")], name)
	}
	c.Providers[name] = p
	return nil
}

// connect lays the environment over a provider's address, headers and key.
func (c *Config) connect(name string, env environment) error {
	if err := c.complete(name); err != nil {
		return err
	}
	p := c.Providers[name]
	given := func(field string) bool { return c.sources[providerKey(name, field)] != "" }
	// A table that pairs an address with a key of its own must not be sent the vendor's key instead.
	keyInTable := p.Key != "" || p.KeyCommand != ""
	ownKey := keyInTable && given("base_url") && !given("key_env")
	prefix := variablePrefixes[name]
	if given("base_url") && (p.Platform != "" || p.KeyCommand != "") {
		prefix = "" // such a token may open a whole cloud account, so no variable can send it elsewhere
	}
	if variable := prefix + "BASE_URL"; prefix != "" && env[variable] != "" {
		address, err := parseAddress(env[variable])
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		if given("base_url") && address != p.BaseURL { // the table's credentials are for the table's address
			ownKey = false
			p.Key = ""
			p.Headers = nil
			if p.KeyEnv != "" {
				p.KeyEnv = prefix + "API_KEY"
			}
		}
		p.BaseURL = address
		c.sources[providerKey(name, "base_url")] = variable
	}
	if p.Platform != "" && !given("base_url") { // the cloud's token would go to the vendor
		return fmt.Errorf("%s: %s on %s needs that cloud's base_url", c.sources[providerKey(name, "platform")], name, p.Platform)
	}
	if variable := prefix + "CUSTOM_HEADERS"; prefix != "" && env[variable] != "" && !ownKey {
		if err := p.setHeaders(env[variable]); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		c.sources[providerKey(name, headersTable)] = variable
	}
	// A gateway's token wins over a key for Anthropic itself, except at Anthropic.
	usesToken := name == anthropic && p.KeyEnv != "" && !given("key_env") && !ownKey && env[tokenVariable] != ""
	keyless := env[p.KeyEnv] == "" && p.Key == ""
	if usesToken && (given("base_url") || keyless) {
		p.KeyEnv = tokenVariable
		p.Token = true
	}
	if key := cleanKey(env[p.KeyEnv]); p.KeyEnv != "" && key != "" && !ownKey {
		p.Key = key
		c.sources[providerKey(name, "key")] = p.KeyEnv
	}
	c.Providers[name] = p
	return nil
}

// setHeaders reads lines of the form Name: value.
func (p *Provider) setHeaders(lines string) error {
	for line := range strings.Lines(lines) {
		name, value, found := strings.Cut(line, ":")
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !found {
			return errors.New("write each header on a line of its own, as Name: value")
		}
		if err := p.setHeader(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

var headerName = lazy.Regexp(`^[\w.-]+$`)

// setHeader does not quote a bad header, which may hold a key.
func (p *Provider) setHeader(name, value string) error {
	if !headerName().MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
		return errors.New(`a header needs a name of one word and a value of one line, as in headers = { X-Team = "tools" }`)
	}
	if p.Headers == nil {
		p.Headers = map[string]string{}
	}
	p.Headers[http.CanonicalHeaderKey(name)] = value
	return nil
}

var secretHeader = lazy.Regexp(`(?i)auth|key|token|secret|cookie`)

// SecretHeaders returns the credentials among the values of the provider's headers.
func (p Provider) SecretHeaders() (secrets []string) {
	for name, value := range p.Headers {
		if secretHeader().MatchString(name) {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	return secrets
}

func (p *Provider) setDeployment(model, deployment string) error {
	if model == "" || deployment == "" {
		return errors.New(`name the deployment of each model, as in deployments = { "gpt-5.6-luna" = "my-luna" }`)
	}
	if p.Deployments == nil {
		p.Deployments = map[string]string{}
	}
	p.Deployments[model] = deployment
	return nil
}
