package acksim

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

// The made-up credentials that the cloud accepts.
const (
	KeyID     = "LTAISANDBOX0000000000000"
	KeySecret = "sandbox-secret-not-a-real-one"
	OIDCToken = "sandbox.oidc.token"
	// SignInToken is the access token of a CloudSSO or OAuth sign-in.
	SignInToken = "sandbox-sign-in-token"
)

const (
	accountID = "1234567890123456"
	// UserARN is who owns KeyID.
	UserARN     = "acs:ram::" + accountID + ":user/on-call"
	signedInARN = "acs:ram::" + accountID + ":assumed-role/sign-in/on-call"
)

const clockTolerance = 15 * time.Minute

// accessKey has a token and an end if STS issued it.
type accessKey struct {
	secret, token string
	owner         string
	expires       time.Time
}

// WriteLogin writes a config.json of the aliyun CLI, with the profile "sandbox".
func (c *Cloud) WriteLogin(dir string) (string, error) {
	return sim.WriteFile(dir, "aliyun-config.json", sim.JSON(object{"current": "sandbox", "profiles": []object{{
		"name": "sandbox", "mode": "AK", "access_key_id": KeyID, "access_key_secret": KeySecret, "region_id": c.regions[0],
	}}}))
}

// signed is what a request claims, in either style.
type signed struct {
	keyID, token, nonce string
	at                  time.Time
	text, signature     string
	secretSuffix        string
}

func (c *Cloud) checkROASignature(asked *call) *refusal {
	digest := md5.Sum(asked.body)
	if given := asked.Header.Get("Content-MD5"); given != "" && given != base64.StdEncoding.EncodeToString(digest[:]) {
		return atGateway(http.StatusBadRequest, "ContentMD5NotMatched", "Specified content md5 is not matched with your request body.")
	}
	lines := []string{asked.Method}
	for _, name := range []string{"Accept", "Content-MD5", "Content-Type", "Date"} {
		if value := asked.Header.Get(name); value != "" {
			lines = append(lines, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Header)) {
		if strings.HasPrefix(name, "X-Acs-") {
			lines = append(lines, strings.ToLower(name)+":"+asked.Header.Get(name))
		}
	}
	resource, separator := asked.URL.Path, "?"
	for _, name := range slices.Sorted(maps.Keys(asked.params)) {
		resource, separator = resource+separator+name, "&"
		if value := asked.params.Get(name); value != "" {
			resource += "=" + value
		}
	}
	keyID, signature, _ := strings.Cut(strings.TrimPrefix(asked.Header.Get("Authorization"), "acs "), ":")
	at, _ := http.ParseTime(asked.Header.Get("Date"))
	return c.verify(asked.now, signed{
		keyID: keyID, token: asked.Header.Get("X-Acs-Security-Token"), nonce: asked.Header.Get("X-Acs-Signature-Nonce"), at: at,
		text: strings.Join(append(lines, resource), "\n"), signature: signature,
	})
}

func (c *Cloud) checkRPCSignature(asked *call) *refusal {
	covered := maps.Clone(asked.params)
	covered.Del("Signature")
	at, _ := time.Parse(time.RFC3339, covered.Get("Timestamp"))
	return c.verify(asked.now, signed{
		keyID: covered.Get("AccessKeyId"), token: covered.Get("SecurityToken"), nonce: covered.Get("SignatureNonce"), at: at,
		text:      asked.Method + "&%2F&" + url.QueryEscape(strings.ReplaceAll(covered.Encode(), "+", "%20")),
		signature: asked.params.Get("Signature"), secretSuffix: "&",
	})
}

func (c *Cloud) verify(now time.Time, claim signed) *refusal {
	key, known := c.keys[claim.keyID]
	mac := hmac.New(sha1.New, []byte(key.secret+claim.secretSuffix))
	mac.Write([]byte(claim.text))
	switch {
	case !known:
		return atGateway(http.StatusNotFound, "InvalidAccessKeyId.NotFound", "Specified access key is not found.")
	case claim.nonce == "":
		return atGateway(http.StatusBadRequest, "MissingSignatureNonce", "SignatureNonce is mandatory for this action.")
	case now.Sub(claim.at).Abs() > clockTolerance:
		return atGateway(http.StatusBadRequest, "InvalidTimeStamp.Expired", "Specified time stamp or date value is expired.")
	case claim.signature != base64.StdEncoding.EncodeToString(mac.Sum(nil)):
		return atGateway(http.StatusBadRequest, "SignatureDoesNotMatch", "Specified signature is not matched with our calculation. server string to sign is:"+claim.text)
	case claim.token != key.token:
		return atGateway(http.StatusBadRequest, "InvalidSecurityToken.MismatchWithAccessKey", "Specified SecurityToken mismatch with the AccessKey.")
	case c.LoginExpired, key.token != "" && now.After(key.expires):
		return atGateway(http.StatusBadRequest, "InvalidSecurityToken.Expired", "Specified SecurityToken is expired.")
	}
	return nil
}

func (c *Cloud) assumeRole(asked *call) (object, *refusal) {
	seconds, _ := strconv.Atoi(asked.params.Get("DurationSeconds"))
	switch {
	case !strings.HasPrefix(asked.params.Get("RoleArn"), "acs:ram::"):
		return nil, atGateway(http.StatusBadRequest, "InvalidParameter.RoleArn", "The parameter RoleArn is wrongly formed.")
	case seconds < 900 || seconds > 3600:
		return nil, atGateway(http.StatusBadRequest, "InvalidParameter.DurationSeconds", "The Min/Max value of DurationSeconds is 15min/1hr.")
	}
	owner := strings.Replace(asked.params.Get("RoleArn"), ":role/", ":assumed-role/", 1) + "/" + asked.params.Get("RoleSessionName")
	return object{"RequestId": asked.id, "Credentials": c.issueKeys(owner, asked.now.Add(time.Duration(seconds)*time.Second))}, nil
}

func (c *Cloud) callerIdentity(asked *call) object {
	key, kind := c.keys[asked.params.Get("AccessKeyId")], "RAMUser"
	if key.token != "" {
		kind = "AssumedRoleUser"
	}
	return object{"RequestId": asked.id, "AccountId": accountID, "IdentityType": kind, "Arn": key.owner}
}

func (c *Cloud) issueKeys(owner string, expires time.Time) object {
	id := c.newID("STS.", 24)
	key := accessKey{secret: c.newID("", 32), token: c.newID("CAIS+/", 32), owner: owner, expires: expires}
	c.keys[id] = key
	return object{"AccessKeyId": id, "AccessKeySecret": key.secret, "SecurityToken": key.token, "Expiration": expires.UTC().Format(time.RFC3339)}
}

func (c *Cloud) checkSignIn(asked *call) *refusal {
	if c.LoginExpired || asked.Header.Get("Authorization") != "Bearer "+SignInToken {
		return atGateway(http.StatusUnauthorized, "InvalidToken", "The access token is not valid.")
	}
	return nil
}

// cloudCredentials is CloudSSO's portal.
func (c *Cloud) cloudCredentials(asked *call) (object, *refusal) {
	if refused := c.checkSignIn(asked); refused != nil {
		return nil, refused
	}
	var wanted map[string]string
	if json.Unmarshal(asked.body, &wanted) != nil || wanted["AccountId"] == "" || wanted["AccessConfigurationId"] == "" {
		return nil, atGateway(http.StatusBadRequest, "MissingParameter", "AccountId and AccessConfigurationId are mandatory.")
	}
	return object{"RequestId": asked.id, "CloudCredential": c.issueKeys(signedInARN, asked.now.Add(time.Hour))}, nil
}

// exchange is the OAuth service, whose names start in lower case.
func (c *Cloud) exchange(asked *call) (object, *refusal) {
	if refused := c.checkSignIn(asked); refused != nil {
		return nil, refused
	}
	reply := object{"requestId": asked.id}
	for name, value := range c.issueKeys(signedInARN, asked.now.Add(time.Hour)) {
		reply[strings.ToLower(name[:1])+name[1:]] = value
	}
	return reply, nil
}

func (c *Cloud) assumeRoleWithOIDC(asked *call) (object, *refusal) {
	if c.LoginExpired || asked.params.Get("OIDCToken") != OIDCToken {
		return nil, atGateway(http.StatusUnauthorized, "AuthenticationFail.OIDCToken.Invalid", "This JsonWebToken is invalid.")
	}
	return c.assumeRole(asked)
}
