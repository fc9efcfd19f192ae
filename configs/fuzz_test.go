package configs

import (
	"testing"

	"sync-agent/configs/compat"
)

// Whatever a config file holds, it is read or refused, and what is read decodes.
func FuzzConfig(f *testing.F) {
	f.Add(Example)
	f.Add("jobs:\n  - &a {source: /a, <<: *a}\n---\n")
	f.Add("jobs: [{window: [22:00-06:00], bandwidth: 08:00-18:00 2MiB/s, schedule: '@every 1m', maxDeletes: 5%}]")
	f.Add("[migrateType]\ntype=migrateLocal\n[common]\nbucketName=b-1\nregion=r\n[migrateLocal]\nlocalPath=/a\n")
	f.Add("jobType: transfer\nsourceType: diskfile\nfilePath: /a\ndes.bucket: b\ndes.endpoint: http://127.0.0.1\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"/conf/config.ini", "/conf/application.yml"} {
			if translation, err := compat.Translate(path, text, nil); err == nil && translation != nil {
				if _, err := translation.YAML(); err != nil {
					t.Errorf("the translation cannot be written: %v", err)
				}
			}
		}
		file, err := parseYAML("/conf/config.yaml", text)
		jobs, _ := file["jobs"].([]tree)
		for i := 0; i < len(jobs) && err == nil; i++ {
			if err := decode(new(defaultSettings()), jobs[i]); err != nil {
				t.Errorf("a value passed its check and does not decode: %v", err)
			}
		}
	})
}
