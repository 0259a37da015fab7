package config

import (
	"fmt"
	"testing"
)

func TestGatewaysAndClouds(t *testing.T) {
	const gateway = "ANTHROPIC_BASE_URL=https://gateway.invalid "
	for _, tt := range []struct {
		name, provider string
		setup          setup
		want           string // wire, key, token, headers and deployments
	}{
		{"a token wins at a gateway", anthropic, setup{env: gateway + "ANTHROPIC_API_KEY=own ANTHROPIC_AUTH_TOKEN=tok"}, "anthropic tok true map[] map[]"},
		{"a key wins at the vendor", anthropic, setup{env: "ANTHROPIC_API_KEY=own ANTHROPIC_AUTH_TOKEN=tok"}, "anthropic own false map[] map[]"},
		{"headers from the environment", anthropic, setup{env: gateway + "ANTHROPIC_CUSTOM_HEADERS=x-team:a:b"}, "anthropic  false map[X-Team:a:b] map[]"},
		{"they go to no other provider", openai, setup{env: "ANTHROPIC_CUSTOM_HEADERS=x-team:a ANTHROPIC_AUTH_TOKEN=tok"}, "responses  false map[] map[]"},
		{"a command replaces the vendor's variable", anthropic,
			setup{user: "[providers.anthropic]\nkey_command = 'vault'", env: "ANTHROPIC_API_KEY=own ANTHROPIC_AUTH_TOKEN=tok"}, "anthropic  false map[] map[]"},
		{"an own server with a vendor's name", deepseek,
			setup{user: "[providers.deepseek]\nbase_url = 'http://localhost:1'", env: "DEEPSEEK_API_KEY=own"}, "chat  false map[] map[]"},
		{"a proxy's header goes beside the vendor's key", openai, setup{
			user: "[providers.openai]\nbase_url = 'https://proxy.invalid'\nheaders = { Proxy-Auth = 'p' }", env: "OPENAI_API_KEY=own",
		}, "responses own false map[Proxy-Auth:p] map[]"},
		{"a table's key and headers stay with its address", anthropic, setup{
			user: "[providers.anthropic]\nbase_url = 'https://own.invalid'\nkey = 'own'\nheaders = { Proxy-Auth = 'p' }", env: gateway,
		}, "anthropic  false map[] map[]"},
		{"so does its variable", anthropic, setup{
			user: "[providers.anthropic]\nbase_url = 'https://own.invalid'\nkey_env = 'OWN'", env: gateway + "OWN=own ANTHROPIC_API_KEY=paired",
		}, "anthropic paired false map[] map[]"},
		{"Azure", "az", setup{user: "[providers.az]\nplatform = 'azure'\nbase_url = 'https://az.invalid'\n" +
			"headers = { api-key = 'k' }\n[providers.az.deployments]\ngpt-5.6-luna = 'prod'"}, "responses  false map[Api-Key:k] map[gpt-5.6-luna:prod]"},
		{"a repository's table", anthropic, setup{project: "[providers.anthropic]\nkey_command = 'x'\nheaders = { a = 'b' }"}, "anthropic  false map[] map[]"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := tt.setup.mustLoad(t).Providers[tt.provider]
			if got := fmt.Sprint(p.Wire, " ", p.Key, " ", p.Token, " ", p.Headers, " ", p.Deployments); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestACloudsTokenKeepsItsAddress(t *testing.T) {
	c := setup{
		user: "[providers.anthropic]\nplatform = 'vertex'\nbase_url = 'https://cloud.invalid'\nkey_command = 'token'",
		env:  "ANTHROPIC_BASE_URL=https://gateway.invalid",
	}.mustLoad(t)
	if got := c.Providers[anthropic].BaseURL; got != "https://cloud.invalid" {
		t.Errorf("the address is %s, want the table's", got)
	}
}

func TestMistakesInARouteAreNamed(t *testing.T) {
	_, err := setup{user: "[providers.openai]\nheaders = 'X-Key: hunter2'"}.load(t)
	expectError(t, err, "headers = { NAME")
	_, err = setup{user: "[providers.openai]\nkey = 'a'\nkey_command = 'b'"}.load(t)
	expectError(t, err, "not both")
	_, err = setup{user: "[providers.anthropic]\nplatform = 'vertex'\nkey_command = 'token'"}.load(t)
	expectError(t, err, "vertex", "base_url")
	_, err = setup{env: "ANTHROPIC_CUSTOM_HEADERS=hunter2"}.load(t)
	expectError(t, err, "ANTHROPIC_CUSTOM_HEADERS", "Name: value")
}
