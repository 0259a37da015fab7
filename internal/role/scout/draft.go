package scout

// DraftQuestion asks for an AGENTS.md.
const DraftQuestion = `Draft this repository's AGENTS.md, the notes that a coding agent reads before any work here.
Read the README, the manifests, the CI configuration and some of the code. Find the command that tests the project, and run it, alone in
its call. Report with no refs, and with the whole file as the answer: under 60 lines of Markdown that give that command exactly as you ran
it, how to build, lint and run one test, the layout, and conventions that the code does not make plain. Say so if the tests fail. Leave out
general advice, and what instruction files that exist already say.`
