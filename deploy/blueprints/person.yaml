blueprint:
  name: facerun - someone you know has come
  description: Sends a phone notification with the name and the face.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    visitor:
      name: Visitor
      description: The facerun device's event that is called Visitor.
      selector:
        entity:
          filter: { domain: event, integration: mqtt }
    picture:
      name: Picture
      selector:
        entity:
          filter: { domain: image, integration: mqtt }
    notify:
      name: Notification action
      description: Such as notify.mobile_app_my_phone.
      default: notify.notify
      selector:
        text:
    people:
      name: Only these people
      description: Leave it empty for everyone.
      default: []
      selector:
        text: { multiple: true }
    cameras:
      name: Only these cameras
      default: []
      selector:
        text: { multiple: true }

variables:
  picture: !input picture
  people: !input people
  cameras: !input cameras

triggers:
  - trigger: state
    entity_id: !input visitor

conditions:
  # After a restart the entity comes back with its last event, which is no news.
  - "{{ trigger.from_state is not none and trigger.from_state.state != 'unavailable' }}"
  - "{{ trigger.to_state is not none and trigger.to_state.attributes.get('event_type') == 'person' }}"
  - "{{ trigger.to_state.attributes.get('time') != trigger.from_state.attributes.get('time')
        or trigger.to_state.attributes.get('visit') != trigger.from_state.attributes.get('visit') }}"
  - "{{ not people or trigger.to_state.attributes.name | lower in people | map('string') | map('trim') | map('lower') }}"
  - "{{ not cameras or trigger.to_state.attributes.camera | lower in cameras | map('string') | map('trim') | map('lower') }}"

actions:
  - action: !input notify
    data:
      message: >-
        {% set seen = trigger.to_state.attributes -%}
        {{ seen.name }} is here{{ ' (' ~ seen.camera ~ ')' if seen.camera != 'camera' else '' }}
      data:
        image: /api/image_proxy/{{ picture }}
        # It takes the place of a notification that called this visitor a stranger.
        tag: facerun-{{ trigger.to_state.attributes.visit }}

mode: queued
max: 50
