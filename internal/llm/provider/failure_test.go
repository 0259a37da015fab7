package provider_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
	"bungyo/internal/llm/provider"
)

func TestErrorsAreToldApartAndNeverRetried(t *testing.T) {
	for _, tt := range []struct {
		name   string
		status int
		body   string
		want   llm.Fault
		says   string
	}{
		{"overloaded", 529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Transient, "HTTP 529: Overloaded; try again"},
		{"rate limit", 429, `{"error":{"code":"slow_down","message":"Slow down."}}`, llm.Transient, "Slow down"},
		{"rate limit on the context's tokens", 429, `{"error":{"message":"context length per minute"}}`, llm.Transient, "per minute"},
		{"a gateway's page", 502, `<html><h1>Bad Gateway</h1></html>`, llm.Transient, "HTTP 502: Bad Gateway;"},
		{"enforced spend limit", 429, `{"error":{"type":"rate_limit_error","message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.Account, "add credit"},
		{"the user's own spend limit", 400, `{"error":{"message":"You have reached your specified API usage limits."}}`, llm.Account, "spending limit"},
		{"no quota, by type", 429, `{"error":{"type":"insufficient_quota","code":null}}`, llm.Account, "add credit"},
		{"no credit", 429, `{"error":{"code":"credit_balance_exhausted"}}`, llm.Account, "add credit"},
		{"project limit", 429, `{"error":{"code":"project_spend_limit_exceeded"}}`, llm.Account, "add credit"},
		{"usage limit", 429, `{"error":{"code":"organization_usage_limit_exceeded"}}`, llm.Account, "add credit"},
		{"no credit inside a 200", 200, `{"error":{"code":402,"message":"Insufficient credits"}}`, llm.Account, "Insufficient credits"},
		{"zero retention", 400, `{"error":{"message":"The workspace must have data retention enabled."}}`, llm.Account, "turn on data retention"},
		{"no permission", 403, `{"error":{"type":"permission_error"}}`, llm.Account, "may use"},
		{"too large, from the edge", 413, `Request Entity Too Large`, llm.TooLong, "compact"},
		{"llama.cpp's window", 400, `{"error":{"code":400,"type":"exceed_context_size_error","message":"request (9000 tokens) is too big"}}`, llm.TooLong, "larger context"},
		{"llama.cpp's window, as a server error", 500, `{"error":{"code":500,"message":"Context size has been exceeded."}}`, llm.TooLong, "compact"},
		{"vLLM's window", 400, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`, llm.TooLong, "4096"},
		{"Ollama's bare string", 404, `{"error":"model 'qwen' not found"}`, llm.UnknownModel, "check the name"},
		{"a router's unknown model", 400, `{"error":{"message":"x/y is not a valid model ID","code":400}}`, llm.UnknownModel, "x/y"},
		{"a router's upstream", 400, `{"error":{"message":"Provider returned error","metadata":{"raw":"bad image"}}}`, llm.Invalid, "bad image"},
		{"tools turned off", 500, `{"error":{"message":"tools param requires --jinja flag"}}`, llm.Invalid, "turn them on"},
		{"a wrong path", 404, `404 page not found`, llm.Invalid, "base URL (http://fakellm.invalid"},
		{"a web page", 200, `<html>Welcome</html>`, llm.Invalid, "web page"},
		{"control characters", 400, `{"error":{"message":"a\u001b[2Jb\nc"}}`, llm.Invalid, "a␛[2Jb c"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			onEveryWire(t, nil, func(c *llmtest.Talk, wire llm.Wire) {
				requests := 0
				c.Divert(wire, func(w http.ResponseWriter, _ *http.Request) {
					requests++
					if strings.HasPrefix(tt.body, "{") {
						w.Header().Set("Content-Type", "application/json")
					} else {
						w.Header().Set("Content-Type", "text/html")
					}
					w.WriteHeader(tt.status)
					fmt.Fprint(w, tt.body)
				})
				reply, failure := c.Fails(tt.want)
				c.Contains("error", failure.Message, c.Server.Endpoint(wire).Name+": ", tt.says)
				c.Equal("requests and usage", []int{requests, len(reply.Usage)}, []int{1, 0})
			})
		})
	}
}

func TestTheVendorsOwnErrors(t *testing.T) {
	script := turns{{Status: 429, RetryAfter: 7 * time.Second}, {NoCredit: true}, {Delay: time.Hour}}
	onEveryWire(t, script, func(c *llmtest.Talk, wire llm.Wire) {
		_, limited := c.Fails(llm.Transient)
		c.Equal("cause", limited.Cause, c.Server.Endpoint(wire).Name+": HTTP 429: Too Many Requests")
		c.Equal("wait", limited.RetryAfter, 7*time.Second)
		c.Fails(llm.Account)
		_, silent := c.Fails(llm.Transient)
		c.Contains("error", silent.Message, "nothing arrived")
		synctest.Wait() // for the server to give up that request
		c.Server.Window = 100
		c.Fails(llm.TooLong)
		c.Model = "gpt-5.6-lunar"
		c.Fails(llm.UnknownModel)

		e := c.Server.Endpoint(wire)
		e.Key = "sk-mistaken-key"
		c.Client = provider.New(e)
		_, wrong := c.Fails(llm.Account)
		c.Contains("error", wrong.Message, "provided: [key]", "set "+e.KeyEnv)
	})
}

func TestAKeyFollowsNoRedirectToAnotherServer(t *testing.T) {
	for _, target := range []string{"http://other.invalid", "http://sub.fakellm.invalid", "http://fakellm.invalid:8080"} {
		onEveryWire(t, nil, func(c *llmtest.Talk, wire llm.Wire) {
			c.Divert(wire, func(w http.ResponseWriter, r *http.Request) {
				if r.Host != "fakellm.invalid" {
					c.Errorf("%s got a request", r.Host)
				}
				http.Redirect(w, r, target+r.URL.Path, http.StatusTemporaryRedirect)
			})
			_, failure := c.Fails(llm.Invalid)
			c.Contains("error", failure.Message, "redirects to "+target)
		})
	}
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "from-the-environment")
	}
	for _, name := range []string{"ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"} {
		t.Setenv(name, "X-Extra: from-the-environment")
	}
	onEveryWire(t, turns{{}}, func(c *llmtest.Talk, wire llm.Wire) {
		keyless := c.Server.Endpoint(wire)
		keyless.Key = ""
		c.Client = provider.New(keyless)
		c.Model = llmtest.Local
		c.Step()
		header := c.Last().Header
		if strings.Contains(fmt.Sprint(header), "from-the-environment") || header.Get("Authorization")+header.Get("Traceparent") != "" {
			c.Errorf("headers = %v, want no credential and no trace", header)
		}
	})
}

func TestAnUnusableEndpointSaysWhy(t *testing.T) {
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for _, tt := range []struct {
		name     string
		endpoint llm.Endpoint
		want     llm.Fault
		says     string
	}{
		{"no scheme", llm.Endpoint{Wire: llm.Chat, BaseURL: "fakellm.invalid:11434/v1"}, llm.Invalid, "begin it with"},
		{"unknown wire", llm.Endpoint{Wire: "grpc"}, llm.Invalid, `"grpc"`},
		{"a key with a line break", llm.Endpoint{Wire: llm.Chat, BaseURL: closed.URL, Key: "sk-one\nsk-two", KeyEnv: "MY_KEY"}, llm.Account, "into MY_KEY"},
		{"a server that is not running", llm.Endpoint{Wire: llm.Chat, BaseURL: closed.URL}, llm.Transient, "start the server, or check the provider's base URL (" + closed.URL + ")"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := provider.New(tt.endpoint).Send(t.Context(), llm.Request{Model: "m"})
			if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Fault != tt.want || !strings.Contains(failure.Message, tt.says) {
				t.Errorf("Send = %#v, want a %s error that says %q", err, tt.want, tt.says)
			}
		})
	}
}

func TestCheckAccess(t *testing.T) {
	onEveryWire(t, nil, func(c *llmtest.Talk, wire llm.Wire) {
		e := c.Server.Endpoint(wire)
		fault := func(model string) (f llm.Fault) {
			if failure, ok := errors.AsType[*llm.Error](provider.New(e).CheckAccess(c.Context(), model)); ok {
				f = failure.Fault
			}
			return f
		}
		c.Equal("a known model", fault(llmtest.Fable), llm.Fault(""))
		c.Equal("a slip", fault("claude-fabel-5"), llm.UnknownModel)
		e.Key = "sk-mistaken-key"
		c.Equal("a wrong key", fault(llmtest.Fable), llm.Account)
		c.Equal("paid requests", len(c.Server.Requests()), 0)
	})
}

func TestCheckAccessKnowsHowServersListModels(t *testing.T) {
	for _, tt := range []struct{ listed, model, complaint string }{
		{`{"id":"qwen3:latest"}`, "qwen3", ""},
		{`{"id":"qwen3:latest"}`, "qwen3:8b", "lists no model"},
		{`{"id":"x/y"}`, "x/y:nitro", ""},
		{`{"id":"/models/a.gguf","owned_by":"llamacpp"}`, "any", ""},
		{`{"id":"gpt-5.6-luna"}`, "gpt-5.6-lnua", "did you mean gpt-5.6-luna?"},
	} {
		onlyList := http.NewServeMux()
		onlyList.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"data":[%s]}`, tt.listed)
		})
		for _, wire := range wires {
			e := fakellm.New(nil).Endpoint(wire)
			e.Transport = fakellm.Memory(onlyList)
			err := provider.New(e).CheckAccess(t.Context(), tt.model)
			if (err == nil) != (tt.complaint == "") || !strings.Contains(fmt.Sprint(err), tt.complaint) {
				t.Errorf("%s: CheckAccess(%s) of %s = %v, want %q", wire, tt.model, tt.listed, err, tt.complaint)
			}
		}
	}
}

func TestEveryWireWorksOverASocket(t *testing.T) {
	server, err := fakellm.Start(fakellm.Script(fakellm.Say("Hello.")))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for _, wire := range wires {
		req := llm.Request{Model: llmtest.Local, Messages: []event.Message{{From: event.User, Text: "Hi."}}}
		if reply, err := provider.New(server.Endpoint(wire)).Send(t.Context(), req); err != nil || reply.Message.Text != "Hello." {
			t.Errorf("%s: Send = %+v, %v; want Hello.", wire, reply, err)
		}
	}
}

func TestCheckAccessTellsAGatewayWithNoListFromAWrongAddress(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusBadRequest:   provider.ErrNoModelList.Error(),
		http.StatusUnauthorized: "to a valid key",
		http.StatusNotFound:     "check the provider's base URL",
	} {
		gateway := http.NewServeMux()
		for _, path := range []string{"/v1/messages", "/v1/responses", "/v1/chat/completions"} {
			gateway.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) != `{"model":"m"}` {
					t.Errorf("%s was sent %s, want nothing that could be billed", path, body)
				}
				w.WriteHeader(status)
			})
		}
		for _, wire := range wires {
			e := fakellm.New(nil).Endpoint(wire)
			e.Transport = fakellm.Memory(gateway)
			if err := provider.New(e).CheckAccess(t.Context(), "m"); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: CheckAccess after a %d = %v, want %q", wire, status, err, want)
			}
		}
	}
}

func TestCheckAccessReportsAListedModelThatTheKeyMayNotUse(t *testing.T) {
	server := fakellm.New(nil)
	gateway := http.NewServeMux()
	gateway.Handle("/", server)
	gateway.HandleFunc("GET /v1/models/{name}", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not for this team", http.StatusForbidden)
	})
	e := server.Endpoint(llm.Anthropic)
	e.Transport = fakellm.Memory(gateway)
	if err := provider.New(e).CheckAccess(t.Context(), "claude-fable-5"); !strings.Contains(fmt.Sprint(err), "not for this team") {
		t.Errorf("CheckAccess = %v, want the refusal", err)
	}
}
