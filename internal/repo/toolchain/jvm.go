package toolchain

var jvmManifests = []string{"pom.xml", "build.gradle", "build.gradle.kts"}

// JVM is the toolchain of Java and the other languages that Maven and Gradle build.
var JVM = &Toolchain{
	Extensions:      []string{".java"},
	OtherExtensions: []string{".kt", ".scala", ".groovy"},
	Manifests:       jvmManifests,
	OldestVersion: VersionSetting{
		Manifest: "pom.xml",
		Pattern:  `<(?:maven\.compiler\.(?:release|source)|java\.version|release)>([\d.]+)<`,
	},
	Managers:  []Manager{Maven, Gradle},
	Artifacts: []Artifact{{Name: ".gradle", Kind: ToolState}},
	Tests: Tests{
		Names:          []string{`.*[a-z\d](?:Tests?|IT|Spec)\.(?:java|kt|scala|groovy)`},
		RunnerSettings: []string{`junit-platform\.properties`, `testng\.xml`, `maven\.config`},
		LinterSettings: []string{`checkstyle.*\.xml`},
	},
	Home: Home{
		Installs:         []string{".sdkman/candidates", ".jdks", ".gradle/jdks", "Library/Java"},
		InstallVariables: []string{"JAVA_HOME", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "ANDROID_HOME"},
		Moved:            []Place{{".gradle", []string{"GRADLE_USER_HOME"}}},
		Caches: []Cache{
			{Place: Place{Path: ".m2/repository"}, NeededBy: jvmManifests},
			{Place: Place{Path: ".m2/wrapper"}, NeededBy: jvmManifests},
			{Place: Place{Path: ".gradle/caches/modules-2"}, NeededBy: jvmManifests},
			{Place: Place{Path: ".gradle/wrapper"}, NeededBy: jvmManifests},
		},
		ArchiveExtensions: []string{".jar", ".pom", ".sha1", ".aar", ".zip"},
		Settings:          []Place{{Path: ".m2/settings.xml"}, {Path: ".m2/toolchains.xml"}},
		Registries:        []string{"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"},
		Credentials:       []string{".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties"},
	},
}

// The managers of [JVM].
var (
	Maven  = Manager{Name: "mvn", Manifests: []string{"pom.xml"}, Wrapper: "mvnw", Test: "mvn test"}
	Gradle = Manager{
		Name:      "gradle",
		Manifests: []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
		LockFiles: []string{"gradle.lockfile"},
		Wrapper:   "gradlew",
		Test:      "gradle test",
	}
)
