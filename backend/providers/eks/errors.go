package eks

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

// kinds sorts the codes of EKS, Auto Scaling, STS and SSO, without their suffix "Exception".
var kinds = map[string]backend.Kind{
	"Throttling": backend.KindThrottled, "TooManyRequests": backend.KindThrottled, "RequestLimitExceeded": backend.KindThrottled,

	"ExpiredToken": backend.KindLogin, "UnrecognizedClient": backend.KindLogin, "InvalidClientTokenId": backend.KindLogin,
	"InvalidSignature": backend.KindLogin, "SignatureDoesNotMatch": backend.KindLogin, "IncompleteSignature": backend.KindLogin,
	"MissingAuthenticationToken": backend.KindLogin, "AuthFailure": backend.KindLogin, "RequestExpired": backend.KindLogin,
	"InvalidAccessKeyId": backend.KindLogin,

	"AccessDenied": backend.KindDenied, "UnauthorizedOperation": backend.KindDenied, "OptInRequired": backend.KindDenied,
	"ResourceNotFound": backend.KindNotFound, "NotFound": backend.KindNotFound,
	"ResourceInUse": backend.KindBusy, "ScalingActivityInProgress": backend.KindBusy,
	"UnknownOperation": backend.KindUnsupported, "InvalidAction": backend.KindUnsupported, "NotImplemented": backend.KindUnsupported,
}

func (c *client) classify(err error, seen exchange, writes bool) *backend.Error {
	if failure, ok := errors.AsType[*backend.Error](err); ok {
		return failure // of the credentials, so nothing was sent
	}
	if seen.status == 0 {
		if _, invalid := errors.AsType[*smithy.SerializationError](err); invalid {
			return backend.Errorf(backend.KindRejected, "%v", innermost(err))
		}
		return wire.Unanswered(err, writes && seen.sent)
	}

	failure := refusalIn(err)
	failure.RequestID = seen.requestID
	if failure.Code == "" {
		failure.Message = describeStatus(err, seen.status)
	}
	// Auto Scaling gives this refusal the status of a fault, which would leave a write in doubt.
	if writes && failure.Code == "ResourceContention" {
		failure.Kind = backend.KindBusy
	}
	if failure.Kind == "" {
		failure.Kind = kindOfStatus(seen.status, failure.Code != "", writes)
	}
	switch {
	case failure.Kind == backend.KindLogin && (failure.Code == "RequestExpired" || strings.HasPrefix(failure.Message, "Signature ")):
		failure.Remedy = "correct this machine's clock"
	case failure.Kind == backend.KindLogin:
		c.login.refused(failure)
	case failure.Kind == backend.KindBusy:
		failure.Remedy = "wait for the pool's current update to end, then try again"
	}
	return failure
}

// kindOfStatus is for an answer without a code that we know.
func kindOfStatus(status int, fromAPI, writes bool) backend.Kind {
	switch kind := wire.KindOfStatus(status, writes); {
	case status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return backend.KindUnsupported
	case !fromAPI && (kind == backend.KindDenied || kind == backend.KindLogin || kind == backend.KindRejected):
		return backend.KindUnreachable // a proxy's refusal says nothing of the login or the request
	default:
		return kind
	}
}

// refusalIn reads the cloud's code and message. Its Kind is empty if they do not tell.
func refusalIn(err error) *backend.Error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok || refusal.ErrorCode() == "UnknownError" {
		return &backend.Error{}
	}
	failure := &backend.Error{
		Kind: kinds[strings.TrimSuffix(refusal.ErrorCode(), "Exception")], Code: refusal.ErrorCode(), Message: refusal.ErrorMessage(),
	}
	// A signature error goes on to quote the request, with its session token.
	failure.Message, _, _ = strings.Cut(failure.Message, "The Canonical String")
	failure.Message = mask.Text(strings.TrimSuffix(strings.TrimSpace(failure.Message), "."))
	if strings.EqualFold(failure.Message, "Request limit exceeded") {
		failure.Kind = backend.KindThrottled
	}
	if failure.Kind == backend.KindThrottled {
		failure.Remedy = "try again shortly, or lower `budget` in the source's config"
	}
	return failure
}

func describeStatus(err error, status int) string {
	text := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	switch refusal, ok := errors.AsType[smithy.APIError](err); {
	case ok && refusal.ErrorMessage() != "UnknownError":
		return text + ": " + mask.Text(refusal.ErrorMessage())
	case errors.Is(err, errWebPage), errors.Is(err, errEmptyReply):
		return text + ": " + err.Error()
	case status < http.StatusMultipleChoices:
		return "the answer could not be read: " + innermost(err).Error()
	}
	return text
}

// innermost drops the SDK's layers of "operation error, failed to…".
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// withheld reports whether a secondary call is denied or missing, so that
// asking again will not help and the job goes on without it.
func withheld(err error) bool {
	switch backend.KindOf(err) {
	case backend.KindDenied, backend.KindUnsupported, backend.KindRejected, backend.KindNotFound:
		return true
	}
	return false
}

func gone(err error) bool { return backend.KindOf(err) == backend.KindNotFound }
