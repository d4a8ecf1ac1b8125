package awssim

import (
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// UserARN is who the profile "sandbox" signs as.
	UserARN = "arn:aws:iam::" + account + ":user/sandbox"
	// MFAProfile is in the login file too. Its role trusts only a caller with a code.
	MFAProfile = "sandbox-mfa"
	// mfaDevicePath is no part of AWS. It stands in for the phone in its user's hand.
	mfaDevicePath = "/mfa-device"
	mfaRole       = "arn:aws:iam::" + account + ":role/oncall"
	mfaDevice     = "arn:aws:iam::" + account + ":mfa/sandbox"
	codeLife      = 30 * time.Second
)

var sixDigits = regexp.MustCompile(`^\d{6}$`)

// roleSession is what STS issued under a key's id.
type roleSession struct {
	name    string
	token   string
	expires time.Time
}

// MFACode is what the account's MFA device shows at a time.
func MFACode(at time.Time) string {
	sum := mac([]byte(secretKey), strconv.FormatInt(at.Truncate(codeLife).Unix(), 10))
	return fmt.Sprintf("%06d", binary.BigEndian.Uint32(sum)%1_000_000)
}

// checkKey says whether a key, with its token, is known in a region, and whether its time is up.
func (c *Cloud) checkKey(keyID, token, region string) (known, expired bool) {
	if !c.k2 && (strings.HasPrefix(region, "cn-") || strings.HasPrefix(region, "us-gov-")) {
		return false, false // other partitions have keys of their own
	}
	if session, issued := c.sessions[keyID]; issued {
		return token == session.token, time.Now().After(session.expires)
	}
	return keyID == c.keyID(), false
}

func (c *Cloud) assumeRole(asked *call) (any, *refusal) {
	code, device := asked.params.Get("TokenCode"), asked.params.Get("SerialNumber")
	seconds, _ := strconv.Atoi(cmp.Or(asked.params.Get("DurationSeconds"), "3600"))
	switch {
	case asked.params.Has("TokenCode") && !sixDigits.MatchString(code):
		return nil, &refusal{http.StatusBadRequest, "ValidationError", "1 validation error detected: Value '" + code + "' at 'tokenCode' failed to satisfy constraint"}
	case seconds < 900 || seconds > 3600:
		return nil, &refusal{http.StatusBadRequest, "ValidationError", "The requested DurationSeconds is outside what is set for this role."}
	case asked.params.Get("RoleArn") != mfaRole || device == "":
		return nil, accessDenied(asked, "sts:AssumeRole")
	case device != mfaDevice:
		return nil, &refusal{http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed, unable to validate MFA code."}
	case !c.spend(code, asked.now):
		return nil, &refusal{http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code. "}
	}
	keyID, session := fmt.Sprintf("ASIA%016X", c.Scrambled()), roleSession{name: asked.params.Get("RoleSessionName"), token: c.newUUID(), expires: asked.now.Add(time.Duration(seconds) * time.Second)}
	c.sessions[keyID] = session
	return struct {
		XMLName    xml.Name `xml:"AssumeRoleResult"`
		KeyID      string   `xml:"Credentials>AccessKeyId"`
		Secret     string   `xml:"Credentials>SecretAccessKey"`
		Token      string   `xml:"Credentials>SessionToken"`
		Expiration string   `xml:"Credentials>Expiration"`
	}{KeyID: keyID, Secret: secretKey, Token: session.token, Expiration: session.expires.UTC().Format(time.RFC3339)}, nil
}

func (c *Cloud) getCallerIdentity(asked *call) (any, *refusal) {
	caller := UserARN
	if session, issued := c.sessions[asked.keyID]; issued {
		caller = "arn:aws:sts::" + account + ":assumed-role/oncall/" + session.name
	}
	return struct {
		XMLName      xml.Name `xml:"GetCallerIdentityResult"`
		Arn, Account string
	}{Arn: caller, Account: account}, nil
}

// spend takes the device's present code or the one before, each once.
func (c *Cloud) spend(code string, now time.Time) bool {
	for _, at := range []time.Time{now, now.Add(-codeLife)} {
		at = at.Truncate(codeLife)
		if code == MFACode(at) && at.After(c.lastCode) {
			c.lastCode = at
			return true
		}
	}
	return false
}
