package provider

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/llm"
)

// maxErrorBody bounds the part of an error response that is read.
const maxErrorBody = 1 << 20

// sdkAddress returns the base URL less what an SDK adds to it. People paste whole addresses from a gateway's page.
func sdkAddress(base url.URL, wire llm.Wire) string {
	endings := []string{"/", "/chat/completions", "/responses"}
	if wire == llm.Anthropic {
		endings = []string{"/", "/messages", "/v1"}
	}
	base.RawQuery = ""
	address := base.String()
	for _, ending := range endings {
		address = strings.TrimSuffix(address, ending)
	}
	return address
}

// servedName returns the provider's own name for a model.
func servedName(e llm.Endpoint, model string) string {
	model = cmp.Or(e.Deployments[model], model)
	if e.Platform == llm.Bedrock && strings.HasPrefix(model, "claude-") {
		model = "anthropic." + model
	}
	if !e.IsBedrockRuntime() || !strings.HasPrefix(model, "anthropic.") {
		return model
	}
	// There a name also says where the request may be processed. One to the US or the EU stays in it.
	for _, area := range []string{"us", "eu"} {
		if strings.Contains(e.BaseURL, "."+area+"-") {
			return area + "." + model
		}
	}
	return "global." + model
}

// isRegional reports whether a cloud adds its surcharge for processing in one region.
func isRegional(e llm.Endpoint, model string) bool {
	if e.Platform == llm.Bedrock {
		return !strings.HasPrefix(servedName(e, model), "global.")
	}
	return e.Platform == llm.Vertex && !strings.HasSuffix(e.BaseURL, "/locations/global")
}

func fitsHeader(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
}

// A route turns an SDK's request into the one that the provider takes: with its key, headers, names and paths.
type route struct {
	endpoint llm.Endpoint
	query    string // of the base URL, such as Azure's api-version

	mu  sync.Mutex
	key string
}

func (r *route) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		data, err := io.ReadAll(req.Body)
		req.Body.Close()
		if err != nil {
			return nil, err
		}
		body = data
	}
	res, key, err := r.send(req, body, "")
	refused := err == nil && (res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden)
	if refused && r.endpoint.NewKey != nil {
		res.Body.Close()
		res, _, err = r.send(req, body, key)
	}
	return res, err
}

// send makes the request with a key other than the expired one, and returns the key that it used.
func (r *route) send(original *http.Request, body []byte, expired string) (*http.Response, string, error) {
	key, err := r.currentKey(original.Context(), expired)
	if err != nil {
		return nil, "", err
	}
	req := original.Clone(original.Context())
	if len(body) > 0 {
		body = r.rewrite(req, body)
		req.ContentLength = int64(len(body))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	req.URL.RawQuery = strings.Trim(req.URL.RawQuery+"&"+r.query, "&")
	r.setHeaders(req, key)
	res, err := cmp.Or(r.endpoint.Transport, http.DefaultTransport).RoundTrip(req)
	if err == nil && res.StatusCode >= http.StatusBadRequest && r.endpoint.NewKey != nil { // an error may quote the key
		said, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status says enough if it breaks off
		res.Body.Close()
		res.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(said, []byte(key), []byte("[key]"))))
	}
	return res, key, err
}

func (r *route) currentKey(ctx context.Context, expired string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stillValid := r.key != "" && r.key != expired
	if r.endpoint.NewKey == nil || stillValid {
		return r.key, nil
	}
	key, err := r.endpoint.NewKey(ctx)
	problem := ""
	switch {
	case err != nil:
		problem = "failed: " + err.Error()
	case key == "" || !fitsHeader(key):
		problem = "must print the key, on one line, and nothing else"
	default:
		r.key = key
		return key, nil
	}
	return "", &llm.Error{Fault: llm.Account, Message: r.endpoint.Name + ": its key_command " + problem}
}

func (r *route) setHeaders(req *http.Request, key string) {
	e := r.endpoint
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	switch {
	case key == "" || e.Token:
	case e.Platform == llm.Azure && e.NewKey == nil && !strings.Contains(req.URL.Path, "/openai/v1/"):
		req.Header.Del("Authorization") // on the dated API, a bearer token is always one of Entra's
		req.Header.Set("Api-Key", key)
	case e.Wire != llm.Anthropic:
	case e.IsBedrockRuntime(), e.Platform == llm.Foundry && e.NewKey == nil:
		req.Header.Del("Authorization")
		req.Header.Set("X-Api-Key", key)
	case e.Platform == "" && req.URL.Host != "api.anthropic.com": // some gateways read only this header
		req.Header.Set("X-Api-Key", key)
	}
	for name, value := range e.Headers {
		if strings.EqualFold(name, "Anthropic-Beta") && req.Header.Get(name) != "" {
			value = req.Header.Get(name) + "," + value
		}
		req.Header.Set(name, value)
	}
}

// rewrite gives the model the provider's name for it, and returns the body to send. Setting a field of a JSON object
// cannot fail.
func (r *route) rewrite(req *http.Request, body []byte) []byte {
	e := r.endpoint
	if e.Platform == "" && len(e.Deployments) == 0 {
		return body
	}
	asked := gjson.GetBytes(body, "model").Str
	model := servedName(e, asked)
	if model != asked {
		body, _ = sjson.SetBytes(body, "model", model)
	}
	location, operation, found := strings.Cut(req.URL.Path, "/v1/messages")
	if e.Platform != llm.Vertex || !found {
		return body
	}
	// Vertex takes the version in the body, and the model in the path.
	body, _ = sjson.SetBytes(body, "anthropic_version", req.Header.Get("Anthropic-Version"))
	req.Header.Del("Anthropic-Version")
	method := ":rawPredict"
	if gjson.GetBytes(body, "stream").Bool() {
		method = ":streamRawPredict"
	}
	if operation == "/count_tokens" {
		model = "count-tokens"
	} else {
		body, _ = sjson.DeleteBytes(body, "model")
	}
	req.URL.Path = location + "/publishers/anthropic/models/" + model + method
	req.URL.RawPath = ""
	return body
}
