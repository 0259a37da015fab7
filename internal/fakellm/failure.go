package fakellm

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"bungyo/internal/llm"
)

const statusOverloaded = 529

// A failure is an error response.
type failure struct {
	status        int
	code, message string
	retryAfter    time.Duration
}

func unknownModel(name string) *failure {
	return &failure{status: http.StatusNotFound, code: "model_not_found", message: "model: " + name}
}

func tooLong(wire llm.Wire, tokens, window int) *failure {
	f := &failure{status: http.StatusBadRequest, message: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)}
	if wire != llm.Anthropic {
		f.code = "context_length_exceeded"
		f.message = "Your input exceeds the context window of this model."
	}
	return f
}

// failure returns the error that the turn scripts in place of a response, or nil.
func (t Turn) failure(wire llm.Wire) *failure {
	switch {
	case t.NoCredit && wire == llm.Anthropic:
		return &failure{
			status:  http.StatusTooManyRequests,
			code:    "enforced_spend_limit_reached",
			message: "This account has reached its spend limit.",
		}
	case t.NoCredit:
		return &failure{status: http.StatusTooManyRequests, code: "insufficient_quota", message: "You exceeded your current quota."}
	case t.Status > http.StatusOK:
		return &failure{t.Status, t.Code, t.Message, t.RetryAfter}
	}
	return nil
}

func (f *failure) body(wire llm.Wire) object {
	message := cmp.Or(f.message, http.StatusText(f.status), "Overloaded")
	if wire != llm.Anthropic {
		kind, code := "invalid_request_error", map[int]string{401: "invalid_api_key", 429: "rate_limit_exceeded", 503: "server_is_overloaded"}[f.status]
		if f.status >= http.StatusInternalServerError {
			kind = "server_error"
		}
		return object{"error": object{"type": kind, "code": cmp.Or(f.code, code, kind), "message": message, "param": nil}}
	}
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", statusOverloaded: "overloaded_error",
	}[f.status]
	detail := object{"type": cmp.Or(kind, "api_error"), "message": message}
	if f.code != "" {
		detail["details"] = object{"error_code": f.code}
	}
	return object{"type": "error", "error": detail, "request_id": "req_scripted"}
}

func (f *failure) write(w http.ResponseWriter, wire llm.Wire) {
	if f.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatFloat(f.retryAfter.Seconds(), 'f', -1, 64))
	}
	writeJSON(w, f.status, f.body(wire))
}
