//! Knowledge articles.

use super::{Seeder, prose};
use crate::time::date;

impl Seeder<'_> {
    pub(super) fn articles(&mut self) {
        let articles = self.population.articles;
        self.lookup("kb_knowledge_base", &["IT", "Workplace"], articles);
        self.lookup("kb_category", &["Accounts", "Applications", "Devices", "Networks"], articles);
        (0..articles).for_each(|nth| self.article(nth));
    }

    fn article(&mut self, nth: usize) {
        let class = if self.is_odd_one(nth, 12) { "kb_template_faq" } else { "kb_knowledge" };
        let life = self.begin(class, nth);
        let title = prose::article_title(self.rng);
        let sys_id = self.draft.get("sys_id").to_owned();
        self.draft
            .set("text", prose::article_html(self.rng, &title))
            .set_if_present("kb_question", &title)
            .set_if_present("kb_answer", prose::resolution(self.rng))
            .set("short_description", title)
            .set("article_id", sys_id)
            .set("topic", "General")
            .set("sys_view_count", self.rng.u32(..900).to_string())
            .set("workflow_state", "published");
        if self.is_odd_one(nth, 8) {
            self.set_one_of("workflow_state", &["draft", "review", "retired"]);
        }
        if matches!(self.draft.get("workflow_state"), "published" | "retired") {
            self.draft.set("published", date(life.created));
        }
        self.link_any("author", "sys_user");
        self.link_any("kb_knowledge_base", "kb_knowledge_base");
        self.link_any("kb_category", "kb_category");
        self.finish();
    }
}
