package eks

import "slices"

// hideOutranked hides the settings that the SDK would put first, and the CLI does not,
// when the chosen profile signs. The CLI's order is the profile's role, a web
// identity, SSO, the credentials file, login_session, a process, the config file.
func (files *profileFiles) hideOutranked(chosen string) {
	for _, name := range files.names() {
		id := "profile " + name
		if name != chosen && files.sets(id, "aws_access_key_id") && !files.sets(id, "web_identity_token_file") {
			// A source_profile that has keys ends the chain.
			hide(files[:], id, "role_arn", "source_profile", "credential_source")
		}
		switch {
		case files.sets(id, "credential_source", "web_identity_token_file", "sso_account_id"):
			hide(files[:], id, "aws_access_key_id", "aws_secret_access_key")
		case files.sets(id, "login_session", "credential_process"):
			hide(files[:1], id, "aws_access_key_id", "aws_secret_access_key")
		}
	}
}

func (files *profileFiles) sets(id string, keys ...string) bool {
	return slices.ContainsFunc(files[:], func(file profileFile) bool {
		own := file.sections[id]
		return own != nil && slices.ContainsFunc(keys, func(key string) bool { return own.identity[key].value != "" })
	})
}

func hide(files []profileFile, id string, keys ...string) {
	for _, file := range files {
		for _, key := range keys {
			if own := file.sections[id]; own != nil {
				for _, at := range own.identity[key].lines {
					file.lines[at] = ""
				}
				delete(own.identity, key)
			}
		}
	}
}
