//! The credential form of every channel.

use kwit_core::Environment;

use super::rig::{Rig, setup};

#[tokio::test]
async fn each_channels_form_has_every_field_and_takes_its_example() {
    let rig = Rig::new(setup(Environment::Test)).await;
    let mut visitor = rig.operator().await;
    for spec in rig.world.engine.specs() {
        let (channel, credential) = (spec.channel.as_str(), &spec.credential);
        let page = visitor.get(&format!("/console/credentials/new?channel={channel}")).await;
        page.has(200, &format!("New credential for {}", spec.title));
        assert!(page.text.contains("sync_roles"));
        assert_eq!(page.text.contains("value=\"third_party\""), channel == "PL-KSEF");
        let selectors: Vec<_> =
            credential.methods.iter().filter_map(|it| Some(it.selector?.0.name)).collect();
        for field in credential.fields().into_iter().filter(|field| !selectors.contains(&field.name)) {
            let has_input = |before| page.text.contains(&format!("{before}{}\"", field.name));
            assert!(has_input("name=\"") || has_input("."), "{channel} has no input for {}", field.name);
        }

        let in_example = |name| credential.example.iter().any(|&(given, _)| given == name);
        let method = credential
            .methods
            .iter()
            .find(|it| it.required_fields().all(|field| in_example(field.name)))
            .unwrap();
        let inputs = credential.example.iter().map(|&(name, value)| {
            let is_login = method.all_fields().any(|field| field.name == name);
            (if is_login { format!("{}.{name}", method.id) } else { name.to_owned() }, value)
        });
        let inputs: Vec<_> = inputs.collect();
        let mut fields = vec![("channel", channel), ("way", method.id)];
        fields.extend(inputs.iter().map(|(name, value)| (name.as_str(), *value)));
        visitor.submit("/console/credentials/new", &fields).await.has(200, "The credential works");
    }
}
