package config

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/lazy"
)

const tokenVariable = "ANTHROPIC_AUTH_TOKEN"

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

// connect lays the environment over a provider's address, headers and key.
func (p *Provider) connect(env envvar.Map) error {
	given := func(field string) bool { return p.sources[field] != "" }
	// A table that pairs an address with a key of its own must not be sent the vendor's key instead.
	keyInTable := p.Key != "" || p.KeyCommand != ""
	ownKey := keyInTable && given("base_url") && !given("key_env")
	prefix := variablePrefixes[p.Name]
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
		p.sources["base_url"] = variable
	}
	if p.Platform != "" && !given("base_url") { // the cloud's token would go to the vendor
		return fmt.Errorf("%s: %s on %s needs that cloud's base_url", p.sources["platform"], p.Name, p.Platform)
	}
	if variable := prefix + "CUSTOM_HEADERS"; prefix != "" && env[variable] != "" && !ownKey {
		if err := p.addHeaders(splitHeaders(env[variable])); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		p.sources["headers"] = variable
	}
	// A gateway's token wins over a key for Anthropic itself, except at Anthropic.
	usesToken := p.Name == anthropic && p.KeyEnv != "" && !given("key_env") && !ownKey && env[tokenVariable] != ""
	keyless := env[p.KeyEnv] == "" && p.Key == ""
	if usesToken && (given("base_url") || keyless) {
		p.KeyEnv = tokenVariable
		p.Token = true
	}
	if key := cleanKey(env[p.KeyEnv]); p.KeyEnv != "" && key != "" && !ownKey {
		p.Key = key
		p.sources["key"] = p.KeyEnv
	}
	return nil
}

// splitHeaders reads lines of the form Name: value. A line with no colon becomes a header with no name.
func splitHeaders(lines string) map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(lines) {
		if name, value, found := strings.Cut(line, ":"); found {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if strings.TrimSpace(line) != "" {
			headers[""] = line
		}
	}
	return headers
}

var headerName = lazy.Regexp(`^[\w.-]+$`)

// addHeaders does not quote a bad header, which may hold a key.
func (p *Provider) addHeaders(headers map[string]string) error {
	for name, value := range headers {
		if !headerName().MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return errors.New("a header needs a name of one word and a value of one line, such as Name: value")
		}
		if p.Headers == nil {
			p.Headers = map[string]string{}
		}
		p.Headers[http.CanonicalHeaderKey(name)] = value
	}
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
