package adapter

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/text"
	"bungyo/internal/llm"
)

// ErrEndedEarly is a stream that closed before its last event. The SDKs do not report one.
var ErrEndedEarly = errors.New("the reply ended early")

// wrongAddress is the code of a failure that shows the base URL to be mistaken.
const wrongAddress = "wrong_address"

// A Failure is an error as a provider reported it.
type Failure struct {
	// Status is the HTTP status, or 0 for an error inside a successful response.
	Status              int
	Type, Code, Message string
	RetryAfter          time.Duration
}

func (f *Failure) Error() string {
	return cmp.Or(f.Message, f.Code, f.Type, http.StatusText(f.Status), "an error with no explanation")
}

// HoldsError reports whether a document or event has an error in it.
func HoldsError(doc gjson.Result) bool { return doc.Get("error").Type != gjson.Null }

// ParseFailure reads an error in any of the forms that providers use: nested
// or flat, a bare string, or not JSON at all.
func ParseFailure(body string) *Failure {
	if !gjson.Valid(body) {
		if strings.HasPrefix(strings.TrimSpace(body), "<") {
			return &Failure{} // a gateway's page says no more than its status
		}
		return &Failure{Message: strings.TrimSpace(body)}
	}
	e := gjson.Parse(body)
	if e.IsArray() { // as Gemini sends it
		e = e.Get("0")
	}
	for HoldsError(e) {
		e = e.Get("error")
	}
	f := &Failure{
		Type:    e.Get("type").Str,
		Code:    cmp.Or(e.Get("details.error_code").Str, e.Get("code").Str),
		Message: cmp.Or(e.Str, e.Get("message").Str, e.Get("detail").String()),
	}
	if code := e.Get("code").Int(); code >= http.StatusBadRequest && code < 600 {
		f.Status = int(code)
	}
	if param := e.Get("param").Str; param != "" && !strings.Contains(f.Message, param) && param != "None" {
		f.Message += " (" + param + ")"
	}
	if upstream := e.Get("metadata.raw").String(); upstream != "" {
		f.Message += ": " + upstream // a router's own message is only "Provider returned error"
	}
	return f
}

// is reports whether the failure's type or code is one of names.
func (f *Failure) is(names ...string) bool {
	return slices.Contains(names, f.Type) || slices.Contains(names, f.Code)
}

func (f *Failure) messageContains(phrases ...string) bool {
	return text.ContainsAny(strings.ToLower(f.Message), phrases...)
}

// Mentions reports whether err is a provider's failure that has one of the
// words, given in lower case, as its code or in its message.
func Mentions(err error, words ...string) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && (f.is(words...) || f.messageContains(words...))
}

// HasStatus reports whether err is a provider's failure with one of the HTTP statuses.
func HasStatus(err error, statuses ...int) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && slices.Contains(statuses, f.Status)
}

// IsNotFound reports whether err says that the thing asked for does not exist.
func IsNotFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

func (f *Failure) isOutOfCredit() bool {
	return f.Status == http.StatusPaymentRequired ||
		f.is(
			"billing_error",
			"insufficient_quota",
			"credit_balance_exhausted",
			"organization_usage_limit_exceeded",
			"billing_hard_limit_reached",
			"budget_exceeded",
			"exceeded_current_quota_error",
		) ||
		strings.Contains(f.Code, "spend_limit") ||
		f.messageContains("you have reached your specified", "credit balance is too low")
}

func (f *Failure) tooLong() bool {
	saysTooLong := f.Status != http.StatusTooManyRequests && f.messageContains("prompt is too long", "prompt too long",
		"input is too long", "context length", "context window", "context size", "context limit", "maximum model length",
		"exceeded model token limit", "exceeds the maximum number of tokens", "many-image request", "too much media")
	return saysTooLong || f.Status == http.StatusRequestEntityTooLarge ||
		f.is("context_length_exceeded", "exceed_context_size_error", "request_too_large")
}

func (f *Failure) isPolicyBlock() bool {
	return strings.HasSuffix(f.Code, "_policy") || strings.HasSuffix(f.Code, "policy_violation") || f.is("content_filter")
}

func (f *Failure) isTransient() bool {
	if f.Status == 0 {
		invalid := strings.HasPrefix(f.Type, "invalid_") || strings.HasPrefix(f.Code, "invalid_")
		return !invalid && !f.is("not_found_error", wrongAddress)
	}
	serverFailed := f.Status >= http.StatusInternalServerError && f.Status != http.StatusNotImplemented
	return serverFailed ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, f.Status)
}

// diagnose returns the kind of a failure and its remedy.
func (f *Failure) diagnose(e llm.Endpoint, model string) (llm.Fault, string) {
	key := cmp.Or(e.KeyEnv, "the provider's key")
	notFound := f.Status == http.StatusNotFound || f.is("not_found_error")
	modelNotFound := notFound && f.messageContains("model")
	switch {
	case f.isOutOfCredit():
		return llm.Account, "add credit or raise the spending limit of the account behind " + key + ", then resume"
	case f.isPolicyBlock():
		return llm.Blocked, "reword the request, or choose another model"
	case f.Status == http.StatusUnauthorized && e.NewKey != nil:
		return llm.Account, "check that the provider's key_command prints a valid key"
	case f.Status == http.StatusUnauthorized || f.is("authentication_error", "invalid_api_key") ||
		f.messageContains("api key not valid", "valid api key"):
		return llm.Account, "set " + key + " to a valid key"
	case f.messageContains("data retention"):
		return llm.Account, "turn on data retention for the workspace, or choose another model than " + model
	case f.tooLong():
		return llm.TooLong, "compact the conversation, or use a model or server with a larger context"
	case f.Status == http.StatusForbidden || f.is("permission_error"):
		return llm.Account, "check that " + key + " may use " + model
	case f.messageContains("image input"): // llama.cpp says so with status 500, and OpenRouter with 404
		return llm.Invalid, "choose a model that can see images"
	case modelNotFound && e.Platform == llm.Bedrock && !e.IsBedrockRuntime():
		return llm.UnknownModel, "the newest models need the base_url https://bedrock-runtime.REGION.amazonaws.com/anthropic"
	case modelNotFound || f.is("model_not_found") || f.messageContains("not a valid model"):
		return llm.UnknownModel, fmt.Sprintf("check the name %q, and that the account or server has that model", model)
	case f.Status == http.StatusNotFound || f.Status == http.StatusMethodNotAllowed || f.is(wrongAddress):
		return llm.Invalid, "check the provider's base URL" + shownURL(e) + " and its wire format"
	case f.messageContains("--jinja", "tool-call-parser", "does not support tools"):
		return llm.Invalid, "bungyo needs tool calls: turn them on in the server, or choose a model that has them"
	case f.isTransient():
		return llm.Transient, "try again in a while"
	}
	return llm.Invalid, "check the model and its settings with `bungyo doctor`"
}

// Explain turns any error of an attempt into the context's error or an
// [*llm.Error] that does not hold the key. It returns nil for nil.
func Explain(ctx context.Context, e llm.Endpoint, model string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if explained, ok := errors.AsType[*llm.Error](err); ok {
		return explained
	}
	out, remedy := &llm.Error{Fault: llm.Transient}, "check the connection to the provider"+shownURL(e)+" and try again"
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	cause := err.Error()
	if f, ok := errors.AsType[*Failure](err); ok {
		out.Fault, remedy = f.diagnose(e, model)
		out.RetryAfter = f.RetryAfter
		if f.Status != 0 {
			cause = fmt.Sprintf("HTTP %d: %s", f.Status, f)
		}
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		remedy = "start the server, or check the provider's base URL" + shownURL(e)
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		out.Fault = llm.Invalid
		remedy = "check the provider's base URL" + shownURL(e) + " and the certificates that this machine trusts"
	}
	if len(e.Key) >= 8 { // a shorter key is a local server's dummy, and may be a common word
		cause = strings.ReplaceAll(cause, e.Key, "[key]")
	}
	out.Cause = e.Name + ": " + strings.TrimSuffix(text.Line(cause, 400), ".")
	out.Message = out.Cause + "; " + remedy
	return out
}

// shownURL is the base URL in brackets, less the parts that can hold a credential.
func shownURL(e llm.Endpoint) string {
	u, err := url.Parse(e.BaseURL)
	if err != nil || u.Host == "" {
		return ""
	}
	return " (" + u.Scheme + "://" + u.Host + u.Path + ")"
}
